// What both of the renderers for Procgen's coinrun do alike.
#pragma once

#include "render/nearest.h"
#include "render/procgen_scene.h"

namespace coinrun::procgen {

inline void draw_nearest(NearestCanvas& canvas, const Sprite& sprite, const Image& image) {
    const Stepping stepping = sprite.subject == kPuff ? Stepping::kBackground : Stepping::kSprite;
    canvas.draw(sprite.rect, image, stepping, sprite.mirrored, sprite.opacity);
}

void paint_overlays(const Episode& episode, const View& view, uint8_t* frame);

}  // namespace coinrun::procgen
