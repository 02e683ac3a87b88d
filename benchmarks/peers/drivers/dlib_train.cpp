// Trains dlib's HOG detector with the settings that its documentation gives for faces.
//
//   dlib_train DIR THREADS
//
// DIR holds training.xml and testing.xml. The output is the seconds spent loading and
// preparing the training images, the seconds spent training, and the precision,
// recall and average precision on the test images.
#include <dlib/data_io.h>
#include <dlib/image_processing.h>
#include <dlib/svm_threaded.h>

#include <chrono>
#include <iostream>
#include <string>
#include <vector>

using scanner = dlib::scan_fhog_pyramid<dlib::pyramid_down<6>>;
using timer = std::chrono::steady_clock;

struct doubled_set {
    dlib::array<dlib::array2d<unsigned char>> images;
    std::vector<std::vector<dlib::rectangle>> boxes;

    explicit doubled_set(const std::string& file) {
        dlib::load_image_dataset(images, boxes, file);
        dlib::upsample_image_dataset<dlib::pyramid_down<2>>(images, boxes);
    }
};

static double seconds(timer::duration d) { return std::chrono::duration<double>(d).count(); }

int main(int argc, char** argv) try {
    if (argc != 3) {
        std::cerr << "usage: dlib_train DIR THREADS\n";
        return 2;
    }
    const std::string dir = argv[1];
    const auto started = timer::now();
    doubled_set training(dir + "/training.xml");
    dlib::add_image_left_right_flips(training.images, training.boxes);
    const auto loaded = timer::now();

    scanner shape;
    shape.set_detection_window_size(80, 80);
    dlib::structural_object_detection_trainer<scanner> trainer(shape);
    trainer.set_num_threads(std::stoi(argv[2]));
    trainer.set_c(1);
    trainer.set_epsilon(0.01);
    auto detector = trainer.train(training.images, training.boxes);
    const auto trained = timer::now();

    doubled_set testing(dir + "/testing.xml");
    const auto result = dlib::test_object_detection_function(detector, testing.images, testing.boxes);
    std::cout << seconds(loaded - started) << ' ' << seconds(trained - loaded) << ' ' << result(0) << ' '
              << result(1) << ' ' << result(2) << std::endl;
} catch (const std::exception& e) {
    std::cerr << e.what() << '\n';
    return 1;
}
