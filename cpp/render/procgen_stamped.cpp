// The fast path for Procgen's coinrun, which gives the general path's bytes for the usual view. A tile is 5.12 pixels
// wide, so neighbouring pixels are 25 of its 128 texels apart, and an opaque tile is a copy of one of 25 x 25 stamps.
#include <bitset>
#include <cstring>

#include "render/procgen_backdrop.h"
#include "render/renderer.h"

namespace coinrun::procgen {
namespace {

constexpr int kTileTexels = 128, kStride = 25;
constexpr int kStampRow = 3 * 6, kStampBytes = 128;  // 6 x 6 pixels, in two cache lines
constexpr int kMostLines = 15;                       // rows or columns of cells in a frame
constexpr int kTileSubjects = kCoinTile + 1;

// Where a texel is among the stamps, along each axis.
constexpr int column_offset(int texel) { return texel % kStride * kStampBytes + texel / kStride * 3; }
constexpr int row_offset(int texel) { return texel % kStride * kStride * kStampBytes + texel / kStride * kStampRow; }

struct alignas(64) Stamps {
    uint8_t bytes[kStride * kStride * kStampBytes];
};

// Null unless the image is an opaque one of the usual size.
std::unique_ptr<Stamps> make_stamps(const Image& image) {
    if (image.width != kTileTexels || image.height != kTileTexels) return nullptr;
    auto stamps = std::make_unique<Stamps>();
    for (int y = 0; y < kTileTexels; ++y) {
        for (int x = 0; x < kTileTexels; ++x) {
            const uint8_t* texel = image.row(y) + 4 * x;
            if (texel[3] != 255) return nullptr;
            std::memcpy(&stamps->bytes[row_offset(y) + column_offset(x)], texel, 3);
        }
    }
    return stamps;
}

// A row or a column of cells, along the axis that crosses it.
struct Line {
    int first, count;  // pixels
    int offset;        // among the stamps
    bool regular;      // whether its texels are kStride apart, which rounding can spoil

    Line() = default;

    Line(double from, double length, int (*offset_of)(int)) {
        const Strip strip(from, length, kFrameSide, kTileTexels, Stepping::kSprite);
        first = strip.first;
        count = strip.count;
        offset = offset_of(strip.texel(0));
        regular = count == 0 || strip.texel(count - 1) == strip.texel(0) + kStride * (count - 1);
    }
};

// The cells of one frame. Sets of rows have a bit for each, from the bottom.
struct Grid {
    int width, height;
    Line columns[kMostLines], rows[kMostLines];
    Tile tiles[kMostLines][kMostLines];  // by column

    Grid(const Scene& scene, const Tiles& world)
        : width(scene.last.x - scene.first.x + 1), height(scene.last.y - scene.first.y + 1) {
        for (int i = 0; i < std::max(width, height); ++i) {
            const Rect rect = scene.camera.tile(scene.first.x + i, scene.first.y + i);
            columns[i] = {rect.x, rect.width, column_offset};
            rows[i] = {rect.y, rect.height, row_offset};
        }
        for (int x = 0; x < width; ++x)
            for (int y = 0; y < height; ++y) tiles[x][y] = world.at(scene.first.x + x, scene.first.y + y);
    }
};

template <int kWidth>
void copy_stamp(uint8_t* target, const uint8_t* stamp, int height) {
    for (int y = 0; y < height; ++y) std::memcpy(target + y * kFrameRow, stamp + y * kStampRow, 3 * kWidth);
}

class StampRenderer final : public Renderer<Episode> {
  public:
    int images() const override { return kImages; }

    void load(int number, Image image) override {
        if (number >= kFirstBackgroundImage) {
            backdrops_[number - kFirstBackgroundImage] = Backdrop(image);
            return;
        }
        premultiply_as_qt(image);
        if (number < kFirstImages[kTileSubjects]) stamps_[number] = make_stamps(image);
        sprites_[number] = std::move(image);
        sprites_loaded_[number] = true;
    }

    bool can_draw(Game game, const View& view) const override {
        return is_usual(view, game) && !view.smooth && !view.monochrome && sprites_loaded_.all();
    }

    void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode*) const override {
        const Scene scene(episode, view);
        const Grid grid(scene, episode.level.tiles);
        StampsByTile stamps{};
        const auto stamps_of = [&](int subject) {
            return stamps_[kFirstImages[subject] + scene.tile_look(subject)].get();
        };
        stamps[kEarth] = stamps_of(kEarthTile);
        stamps[kSurface] = stamps_of(kSurfaceTile);
        stamps[kLava] = stamps_of(kLavaTile);

        if (view.no_background) {
            std::memset(frame, 0, kFrameSide * kFrameRow);
        } else {
            const Backdrop& backdrop = backdrops_[episode.level.looks.background];
            if (backdrop.empty()) missing_image();
            backdrop.draw(scene.camera, episode.level.background_shift, open_box(grid, stamps), frame);
        }
        for (int x = 0; x < grid.width; ++x)
            if (const int width = grid.columns[x].count)
                (this->*kColumnDrawers[width - 1])(scene, grid, stamps, x, frame);
        NearestCanvas canvas(frame, kFrameSide);
        scene.for_each_body([&](const Sprite& sprite) { draw_nearest(canvas, sprite, sprites_[sprite.image()]); });
        paint_overlays(episode, view, frame);
    }

  private:
    using StampsByTile = std::array<const Stamps*, kGhostCoin + 1>;

    // A box round all that opaque tiles will not cover.
    static Box open_box(const Grid& grid, const StampsByTile& stamps) {
        unsigned open_rows = 0;
        Box box{kFrameSide, kFrameSide, 0, 0};
        for (int x = 0; x < grid.width; ++x) {
            unsigned open = 0;
            for (int y = 0; y < grid.height; ++y) open |= unsigned(!stamps[grid.tiles[x][y]]) << y;
            open_rows |= open;
            if (open) widen(box.left, box.right, grid.columns[x]);
        }
        for (int y = 0; y < grid.height; ++y)
            if (open_rows >> y & 1) widen(box.top, box.bottom, grid.rows[y]);
        return box;
    }

    static void widen(int& first, int& end, const Line& line) {
        if (line.count == 0) return;
        first = std::min(first, line.first);
        end = std::max(end, line.first + line.count);
    }

    template <int kWidth>
    void draw_column(const Scene& scene, const Grid& grid, const StampsByTile& stamps, int x, uint8_t* frame) const {
        const Line column = grid.columns[x];
        for (int y = 0; y < grid.height; ++y) {
            const Tile tile = grid.tiles[x][y];
            const Line& row = grid.rows[y];
            if (tile == kEmpty || row.count == 0) continue;
            if (stamps[tile] && column.regular && row.regular) {
                uint8_t* target = frame + row.first * kFrameRow + 3 * column.first;
                copy_stamp<kWidth>(target, &stamps[tile]->bytes[row.offset + column.offset], row.count);
            } else if (const int subject = subject_of(tile); subject != kInvisible) {
                const Rect rect = scene.camera.tile(scene.first.x + x, scene.first.y + y);
                const Sprite sprite{subject, scene.tile_look(subject), rect};
                NearestCanvas canvas(frame, kFrameSide);
                draw_nearest(canvas, sprite, sprites_[sprite.image()]);
            }
        }
    }

    // By the column's width, so that each copy is of a size that the compiler knows.
    static constexpr std::array kColumnDrawers = {&StampRenderer::draw_column<1>, &StampRenderer::draw_column<2>,
                                                  &StampRenderer::draw_column<3>, &StampRenderer::draw_column<4>,
                                                  &StampRenderer::draw_column<5>, &StampRenderer::draw_column<6>};

    std::array<Image, kFirstBackgroundImage> sprites_;
    std::bitset<kFirstBackgroundImage> sprites_loaded_;
    std::array<std::unique_ptr<Stamps>, kFirstImages[kTileSubjects]> stamps_;
    std::array<Backdrop, kBackgroundLooks> backdrops_;
};

}  // namespace

std::unique_ptr<Art> make_stamp_renderer() { return std::make_unique<StampRenderer>(); }

}  // namespace coinrun::procgen
