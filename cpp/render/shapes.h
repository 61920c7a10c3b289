// Where things go in a picture, and how each is drawn into its square. The general path calls these for every
// frame; the stamp path calls them once, to make its stamps.
#pragma once

#include "render/canvas.h"
#include "render/sprites.h"

namespace coinrun {

// A cell-sized square of the picture.
struct Square {
    double x, y, side;

    Rect rect() const { return {x, y, side, side}; }
    Rect grown() const { return {x - 0.1, y - 0.1, side + 0.7, side + 0.7}; }  // tiles overlap, to hide their seams
};

struct Camera {
    double cell;       // its side in pixels
    double left, top;  // of the cell at (0, 0)
    Rect backdrop;     // one copy of the background

    static Camera following(double x, double y, int size, double zoom) {
        constexpr double kParallax = 0.4;
        const double cell = zoom * size / kWorld, middle = size / 2.0 - 1, side = zoom * size;
        const double shift_x = middle - cell * x - cell / 2, shift_y = cell * y - middle - cell / 2;
        const double centre_x = middle + kParallax * (shift_x + side / 2);
        const double centre_y = middle + kParallax * (shift_y - side / 2);
        return {cell, shift_x, size + shift_y, {centre_x - side / 2, centre_y - side / 2, side, side}};
    }

    static Camera whole_world(int size) {
        const double cell = double(size) / kWorld;
        return {cell, 0, size - cell, {0, 0, double(size), double(size)}};
    }

    Square square(double x, double y) const { return {left + cell * x, top - cell * y, cell}; }
};

constexpr Colour kMazeFloor{30, 30, 30}, kMazeWall{150, 150, 150}, kMazeCoin{255, 255, 0}, kMazePlayer{0, 255, 199};

// Small pictures are drawn from 8 pixels to a cell, as in 2018.
inline Image small_sprite(int number, const Image& image) { return image.shrunk(8, is_player_image(number) ? 16 : 8); }

// A moving monster leaves puffs behind, numbered from the oldest.
constexpr int kPuffs = 6;
constexpr int puff_age(int puff) { return 11 - 2 * puff; }

inline void draw_lava(Canvas& canvas, Square square, const Image& image, int frame) {
    const Rect whole = square.grown();
    const double scroll = double(frame) / kLavaFrames, cut = whole.width * (1 - scroll);
    canvas.draw({whole.x, whole.y, cut + 0.5, whole.height}, image, {scroll, 1});
    if (frame > 0)
        canvas.draw({whole.x + cut - 0.5, whole.y, whole.width - cut + 0.5, whole.height}, image, {0, scroll});
}

inline void draw_player(Canvas& canvas, Square square, const Image& image, bool mirrored) {
    canvas.draw({square.x, square.y - square.side, square.side, 2 * square.side}, image, facing(mirrored));
}

inline void draw_puff(Canvas& canvas, Square square, int puff) {
    const int strength = 2 * puff + 2;
    const double faded = 1 - strength / 14.0;
    canvas.white_disc(square.x + 0.5 * square.side, square.y + (0.72 - 0.4 * faded) * square.side,
                      (0.3 + 0.2 * faded) * square.side, float(127 * strength / 14) / 255);
}

}  // namespace coinrun
