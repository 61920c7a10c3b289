#pragma once

#include <memory>
#include <stdexcept>

#include "render/image.h"
#include "render/sprites.h"

namespace coinrun {

struct View {
    int size = 64;
    double zoom = 5;
    bool whole_world = false;
    bool paint_velocity = false;
    bool cutout = false;
};

constexpr double usual_zoom(Game game) { return game == Game::kMaze ? 7.5 : 5; }

// Art in a form that is ready to draw.
class Renderer {
  public:
    virtual ~Renderer() = default;

    virtual void load(int number, Image image) = 0;
    virtual bool can_draw(Game game, const View& view) const = 0;

    // Writes view.size x view.size RGB pixels. Throws std::invalid_argument if an image was not loaded.
    // `next` is a hint: the game, if any, whose frame will follow this one in memory.
    virtual void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode* next) const = 0;
};

std::unique_ptr<Renderer> make_general_renderer();
std::unique_ptr<Renderer> make_stamp_renderer(bool portable);

// Small pictures are drawn from 8 pixels to a cell, as in 2018.
inline Image small_sprite(int number, const Image& image) { return image.shrunk(8, is_player_image(number) ? 16 : 8); }

[[noreturn]] inline void missing_image() { throw std::invalid_argument("an image was not loaded"); }

}  // namespace coinrun
