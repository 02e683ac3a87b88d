// Runs OpenCV's two people detectors on request.
//
//   opencv_people DPM_MODEL
//
// A request is a line "METHOD WIDTH HEIGHT", then the red, green and blue planes of a
// picture. The answer is the seconds taken, the number of detections, and for each its
// score, x, y, width and height. The methods are
//
//   dpm        the cascade of the dpm module
//   hog        HOGDescriptor's people detector, stride 8 and scale 1.05
//   hog-weak   the same with padding, a low threshold and no grouping, as for an AP
#include <opencv2/core.hpp>
#include <opencv2/dpm.hpp>
#include <opencv2/objdetect.hpp>

#include <ctime>
#include <iostream>
#include <string>
#include <vector>

static cv::Mat read_planes(int width, int height) {
    std::vector<cv::Mat> planes(3);
    for (int channel : {2, 1, 0}) {
        planes[channel].create(height, width, CV_8U);
        std::cin.read(planes[channel].ptr<char>(), planes[channel].total());
    }
    cv::Mat image;
    cv::merge(planes, image);
    return image;
}

int main(int argc, char** argv) {
    if (argc != 2) {
        std::cerr << "usage: opencv_people DPM_MODEL\n";
        return 2;
    }
    cv::setNumThreads(0);
    const auto dpm = cv::dpm::DPMDetector::create({argv[1]});
    cv::HOGDescriptor hog;
    hog.setSVMDetector(cv::HOGDescriptor::getDefaultPeopleDetector());

    std::string method;
    for (int width, height; std::cin >> method >> width >> height && std::cin.get();) {
        cv::Mat image = read_planes(width, height);
        std::vector<cv::Rect> boxes;
        std::vector<double> scores;
        const auto start = std::clock();
        if (method == "dpm") {
            std::vector<cv::dpm::DPMDetector::ObjectDetection> found;
            dpm->detect(image, found);
            for (const auto& f : found) {
                boxes.push_back(f.rect);
                scores.push_back(f.score);
            }
        } else if (width < hog.winSize.width || height < hog.winSize.height) {
            // No window fits.
        } else if (method == "hog") {
            hog.detectMultiScale(image, boxes, scores, 0, {8, 8}, {0, 0}, 1.05);
        } else {
            hog.detectMultiScale(image, boxes, scores, -1, {8, 8}, {16, 16}, 1.05, 0);
        }
        std::cout << double(std::clock() - start) / CLOCKS_PER_SEC << ' ' << boxes.size();
        for (size_t i = 0; i < boxes.size(); i++)
            std::cout << ' ' << scores[i] << ' ' << boxes[i].x << ' ' << boxes[i].y << ' ' << boxes[i].width << ' ' << boxes[i].height;
        std::cout << std::endl;
    }
}
