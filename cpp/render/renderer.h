#pragma once

#include <memory>
#include <stdexcept>

#include "levels/games.h"
#include "render/image.h"
#include "render/view.h"

namespace coinrun {

// Images in a form that is ready to draw.
class Art {
  public:
    virtual ~Art() = default;

    virtual int images() const = 0;
    virtual void load(int number, Image straight) = 0;
    virtual bool can_draw(Game game, const View& view) const = 0;
};

template <typename Episode>
class Renderer : public Art {
  public:
    // Writes view.size x view.size RGB pixels. Throws std::invalid_argument if an image was not loaded.
    // `next` is a hint: the game, if any, whose frame will follow this one in memory.
    virtual void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode* next) const = 0;
};

std::unique_ptr<Art> make_general_renderer();
std::unique_ptr<Art> make_stamp_renderer(bool portable);

namespace procgen {
std::unique_ptr<Art> make_general_renderer();
std::unique_ptr<Art> make_stamp_renderer();
}  // namespace procgen

inline bool is_usual(const View& view, Game game) {
    return view.size == kFrameSide && view.zoom == traits(game).zoom && !view.whole_world;
}

[[noreturn]] inline void missing_image() { throw std::invalid_argument("an image was not loaded"); }

inline const Image& loaded(const Image& image) {
    if (image.bytes.empty()) missing_image();
    return image;
}

}  // namespace coinrun
