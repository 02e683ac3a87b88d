// Times dlib's HOG and its dense scan on request.
//
//   dlib_scan WIDTH HEIGHT TEMPLATES
//
// Standard input holds the red, green and blue planes of a picture, then one word
// for each run: "hog" or "scan". The first line of output describes the pyramid, as
// the number of levels and, for each, its size in pixels and in padded cells. Each
// run then prints its seconds.
#include <dlib/image_processing.h>

#include <ctime>
#include <iostream>
#include <string>
#include <vector>

using pyramid = dlib::pyramid_down<6>;
using scanner = dlib::scan_fhog_pyramid<pyramid>;
using picture = dlib::array2d<dlib::rgb_pixel>;
using planes = dlib::array<dlib::array2d<float>>;

static void read_planes(picture& image) {
    for (auto channel : {&dlib::rgb_pixel::red, &dlib::rgb_pixel::green, &dlib::rgb_pixel::blue})
        for (auto& pixel : image) pixel.*channel = std::cin.get();
}

// Random weights have full rank. No window reaches the threshold, so that the time
// is the scan's and not the suppression's.
static std::vector<dlib::object_detector<scanner>> random_detectors(const scanner& shape, int count) {
    std::vector<dlib::object_detector<scanner>> detectors;
    dlib::rand random;
    for (int i = 0; i < count; i++) {
        dlib::matrix<double, 0, 1> weights(shape.get_num_dimensions() + 1);
        for (auto& w : weights) w = random.get_random_gaussian();
        weights(shape.get_num_dimensions()) = 1e6;
        detectors.emplace_back(shape, dlib::test_box_overlap(), weights);
    }
    return detectors;
}

static void describe_pyramid(const picture& image, const scanner& shape) {
    dlib::array<planes> levels;
    dlib::impl::create_fhog_pyramid<pyramid>(
        image, shape.get_feature_extractor(), levels, shape.get_cell_size(), shape.get_fhog_window_height(),
        shape.get_fhog_window_width(), shape.get_min_pyramid_layer_width(), shape.get_min_pyramid_layer_height(),
        shape.get_max_pyramid_levels());
    picture current, next;
    dlib::assign_image(current, image);
    std::cout << levels.size();
    for (const planes& level : levels) {
        std::cout << ' ' << current.nc() << ' ' << current.nr() << ' ' << level[0].nc() << ' ' << level[0].nr();
        pyramid()(current, next);
        current.swap(next);
    }
    std::cout << std::endl;
}

int main(int argc, char** argv) {
    if (argc != 4) {
        std::cerr << "usage: dlib_scan WIDTH HEIGHT TEMPLATES\n";
        return 2;
    }
    picture image(std::stoi(argv[2]), std::stoi(argv[1]));
    read_planes(image);
    scanner shape;
    shape.set_detection_window_size(80, 80);  // 10x10 cells, and one of padding all round
    const auto detectors = random_detectors(shape, std::stoi(argv[3]));
    describe_pyramid(image, shape);

    planes hog;
    std::vector<dlib::rect_detection> found;
    for (std::string run; std::cin >> run;) {
        const auto start = std::clock();
        if (run == "hog")
            dlib::extract_fhog_features(image, hog, 8);
        else
            dlib::evaluate_detectors(detectors, image, found);
        std::cout << double(std::clock() - start) / CLOCKS_PER_SEC << std::endl;
    }
}
