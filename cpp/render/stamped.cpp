// The stamp path. At 64 x 64 a cell is exactly 5 pixels, so all the tiles of a frame share one sub-pixel phase, and
// each sprite can be drawn ahead of time at 8 x 8 phases.
#include <bitset>

#include "render/overlays.h"
#include "render/renderer.h"
#include "render/shapes.h"
#include "render/stamp.h"
#include "render/stamped_maze.h"

#if defined(_MSC_VER)
#include <intrin.h>
#endif

namespace coinrun {
namespace {

constexpr int kCell = 5;
constexpr int kEighths = 8, kPhases = kEighths * kEighths;
constexpr int kTileHeight = 7, kMonsterHeight = 6, kPlayerHeight = 11;

// The background moves 2 pixels for each cell. A backdrop is as much of it as can ever be seen.
constexpr int kScroll = 2;
static_assert(kBackdropSide == kScroll * kWorld + kFrameSide);

Camera camera_at(double x, double y) { return Camera::following(x, y, kFrameSide, traits(Game::kStandard).zoom); }

// The stamp for a square: where it goes, and which phase. It starts a little before the square, as tiles do.
struct Spot {
    int x, y, phase;

    explicit Spot(Square square) {
        constexpr int kMargin = 1024;  // keeps the numbers positive, so that they round down
        const auto eighths = [](double pixels) { return unsigned(int((pixels + kMargin) * kEighths - 0.5)); };
        const unsigned across = eighths(square.x), down = eighths(square.y);
        x = int(across / kEighths) - kMargin;
        y = int(down / kEighths) - kMargin;
        phase = int(down % kEighths * kEighths + across % kEighths);
    }
};

// The square within the stamp of a phase.
Square square_at(int phase) {
    return {(phase % kEighths + 1.0) / kEighths, (phase / kEighths + 1.0) / kEighths, kCell};
}

template <typename Draw>
StampSheet at_every_phase(int variants, int height, Draw draw) {
    return {variants * kPhases, height,
            [&](Canvas& canvas, int stamp) { draw(canvas, square_at(stamp % kPhases), stamp / kPhases); }};
}

int lowest_bit(uint64_t bits) {
#if defined(_MSC_VER)
    unsigned long index;
    _BitScanForward64(&index, bits);
    return int(index);
#else
    return __builtin_ctzll(bits);
#endif
}

// What `paint_velocity` draws, in integers: squares of 12.8 pixels.
void stamp_velocity(const Player& player, uint8_t* frame) {
    const auto [left, right] = velocity_greys(player.vx, player.vy);
    const auto tint = [](uint8_t* bytes, int count, uint8_t grey, double share) {
        const auto weight = uint16_t(share * 256 + 0.5), added = uint16_t(grey * weight + 128);
        for (int i = 0; i < count; ++i) bytes[i] = uint8_t(uint16_t(bytes[i] * (256 - weight) + added) >> 8);
    };
    const auto both = uint8_t((left * 16 + right * 5 + 10) / 21);  // the squares share column 12
    for (int y = 0; y < 12; ++y, frame += kFrameRow) {
        tint(frame + 36, 3, both, 0.84);
        tint(frame + 75, 3, right, 0.6);
        std::memset(frame, left, 36);
        std::memset(frame + 39, right, 36);
    }
    tint(frame, 36, left, 0.8);
    tint(frame + 36, 3, left, 0.64);
    tint(frame + 36, 3, right, 0.16);
    tint(frame + 39, 36, right, 0.8);
    tint(frame + 75, 3, right, 0.48);
}

class StampRenderer final : public Renderer<Episode> {
  public:
    explicit StampRenderer(const Kernels& kernels) : kernels_(kernels) {}

    int images() const override { return kImages; }

    void load(int number, Image image) override {
        image.premultiply();
        if (number >= kFirstBackgroundImage) {
            backdrops_[number - kFirstBackgroundImage] = make_backdrop(image);
        } else {
            sheets_[number] = make_sheet(number, small_sprite(number, image));
            sprites_loaded_[number] = true;
        }
    }

    bool can_draw(Game game, const View& view) const override {
        return is_usual(view, game) && (!traits(game).has_art || sprites_loaded_.all());
    }

    void draw(const Episode& episode, const View& view, uint8_t* frame, const Episode* next) const override {
        Stamper stamper(kernels_, frame);
        if (episode.game == Game::kMaze) {
            maze_.draw(episode, frame, stamper);
        } else {
            const Camera camera = camera_at(episode.player.x, episode.player.y);
            kernels_.copy_backdrop(frame, backdrop_of(episode));
            if (next) stamper.expect({frame + kFrameSide * kFrameRow, backdrop_of(*next)});
            add_tiles(episode, Spot(camera.square(0, 0)), stamper);
            stamper.add(sheets_[player_image(episode)][episode.player.facing_left], player_.x, player_.y - kCell,
                        kPlayerHeight);
            for (const Monster& monster : episode.monsters) add_monster(episode, monster, camera, stamper);
        }
        stamper.flush();
        if (view.cutout) paint_cutout(episode, kFrameSide, frame);
        if (view.paint_velocity) stamp_velocity(episode.player, frame);
    }

  private:
    // Sampled so that it is exact whenever the player is at a whole or half cell.
    static std::vector<uint8_t> make_backdrop(const Image& image) {
        std::vector<uint8_t> pixels(size_t(kBackdropSide) * kBackdropRow);
        Canvas(pixels.data(), kBackdropSide, kBackdropSide, 3).draw(camera_at(0, kWorld).backdrop, image);
        return pixels;
    }

    StampSheet make_sheet(int number, const Image& image) const {
        if (is_player_image(number)) {  // the camera holds the player at one phase
            Square square = square_at(player_.phase);
            square.y += kCell;
            return {2, kPlayerHeight,
                    [&](Canvas& canvas, int mirrored) { draw_player(canvas, square, image, mirrored); }};
        }
        if (number >= kFirstMonsterImage)
            return at_every_phase(2, kMonsterHeight, [&](Canvas& canvas, Square square, int mirrored) {
                canvas.draw(square.rect(), image, facing(mirrored));
            });
        if (is_lava_image(number))
            return at_every_phase(kLavaFrames, kTileHeight, [&](Canvas& canvas, Square square, int frame) {
                draw_lava(canvas, square, image, frame);
            });
        return at_every_phase(1, kTileHeight,
                              [&](Canvas& canvas, Square square, int) { canvas.draw(square.grown(), image); });
    }

    const uint8_t* backdrop_of(const Episode& episode) const {
        const std::vector<uint8_t>& backdrop = backdrops_[episode.level.looks.background];
        if (backdrop.empty()) missing_image();
        const auto pixel = [](float cells) { return std::clamp(int(kScroll * cells + 0.5f), 0, kScroll * kWorld); };
        const int x = pixel(episode.player.x), y = pixel(kWorld - episode.player.y);
        return &backdrop[y * kBackdropRow + 3 * x];
    }

    void add_tiles(const Episode& episode, Spot origin, Stamper& stamper) const {
        const StampRow* stamps[kCoin + 1] = {};
        for (int tile = kEarth; tile <= kCoin; ++tile) {
            const int variant = is_lava(Tile(tile)) ? episode.clock % kLavaFrames : 0;
            stamps[tile] =
                sheets_[tile_image(Tile(tile), episode.level.looks.ground)][variant * kPhases + origin.phase];
        }
        const auto cell = [](int pixels) { return std::clamp(pixels / kCell, 0, kWorld - 1); };
        const int first_x = cell(-origin.x - kStampWidth + kCell), last_x = cell(kFrameSide - 1 - origin.x);
        const int first_y = cell(origin.y - kFrameSide + kCell), last_y = cell(origin.y + kTileHeight - 1);
        const uint64_t visible = (~uint64_t{0} << first_x) & (~uint64_t{0} >> (kWorld - 1 - last_x));
        const Tiles& tiles = episode.level.tiles;
        for (const Tile usual : {kEarth, kSurface}) prefetch(stamps[usual], kTileHeight * sizeof(StampRow));
        for (int y = first_y; y <= last_y; ++y) {
            for (uint64_t rest = tiles.filled()[y] & visible; rest != 0; rest &= rest - 1) {
                const int x = lowest_bit(rest);
                stamper.add(stamps[tiles.row(y)[x]], origin.x + kCell * x, origin.y - kCell * y, kTileHeight);
            }
        }
    }

    void add_monster(const Episode& episode, const Monster& monster, const Camera& camera, Stamper& stamper) const {
        constexpr float kInSight = 7.5f, kTrailLength = 2;  // cells
        if (std::abs(monster.y - episode.player.y) > kInSight) return;
        if (std::abs(monster.x - episode.player.x) > kInSight + kTrailLength) return;
        const auto add = [&](const StampSheet& sheet, int variant, float x) {
            const Spot spot(camera.square(x, monster.y));
            stamper.add(sheet[variant * kPhases + spot.phase], spot.x, spot.y, sheet.height());
        };
        for (int puff = 0; puff < kPuffs && monster.kind != kSaw; ++puff)
            add(puffs_, puff, monster.x_at(episode.clock - puff_age(puff)));
        add(sheets_[monster_image(monster, episode.clock)], monster.speed > 0, monster.x);
    }

    const Kernels& kernels_;
    const Spot player_{camera_at(0, 0).square(0, 0)};
    const StampSheet puffs_ = at_every_phase(kPuffs, kMonsterHeight, draw_puff);
    const StampedMaze maze_;
    std::array<StampSheet, kFirstBackgroundImage> sheets_;
    std::bitset<kFirstBackgroundImage> sprites_loaded_;
    std::array<std::vector<uint8_t>, kBackgroundLooks> backdrops_;
};

}  // namespace

std::unique_ptr<Art> make_stamp_renderer(bool portable) {
    return std::make_unique<StampRenderer>(portable ? portable_kernels() : fastest_kernels());
}

}  // namespace coinrun
