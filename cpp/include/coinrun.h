// The whole C interface of the CoinRun engine. It is private to the Python package: coinrun/env/engine.py mirrors it.
//
// No function keeps a pointer that it is given, unless its comment says so. A batch serves one caller at a time;
// different batches, and everything else, may be used from several threads at once.
#ifndef COINRUN_H
#define COINRUN_H

#include <stdint.h>

#if defined(_WIN32)
#define COINRUN_API __declspec(dllexport)
#else
#define COINRUN_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

// Raised with every change to this file, so that a stale build is noticed.
#define COINRUN_INTERFACE 6
COINRUN_API int32_t coinrun_interface(void);

typedef enum coinrun_status {
    COINRUN_OK,
    COINRUN_BAD_ARGUMENT,
    COINRUN_BAD_ACTION,   // no game was stepped
    COINRUN_BAD_STATE,    // no game was restored
    COINRUN_NO_RESOURCES  // out of memory or threads
} coinrun_status;

// ---------------------------------------------------------------------------------------------------------- Rules

typedef struct coinrun_rules {
    uint64_t players, grounds, backgrounds, walkers;  // bit i allows look i; usually all bits are set
    double sticky_actions;                            // chance that the previous action is played again; usually 0
    double random_coin_share;  // of levels, whose coin is moved: any in the standard game, 0 or 1 in Procgen's
    int32_t game;              // a row of levels/games.h: 0 standard, 1 platform, 2 maze, 3 Procgen's
    int32_t high_difficulty;
    int32_t time_limit;  // the step that ends an episode
    // Procgen's game has these, and ignores the looks and high_difficulty.
    int32_t easy;
    int32_t random_percent;  // -1, or for the fork's levels, the chance that the coin is moved
    int32_t continue_after_coin;
} coinrun_rules;

// --------------------------------------------------------------------------------------------------------- Levels

// A level's id is its seed or, from 2^32 up, names a level that a caller has written.
typedef struct coinrun_world {
    uint8_t tiles[64][64];  // by [y][x]
    int32_t spawn[2];
    int32_t goal[2];   // the coin's usual place
    int32_t looks[3];  // player, ground, background
    int32_t monsters;  // how many; Procgen's crates count
    // Only Procgen's game has these. Ties in its physics go by that seed's generator, after so many draws.
    float background_shift;
    uint32_t tie_seed;
    int32_t tie_draws;
    int32_t difficulty;  // that its seed drew, from 1; otherwise 0
} coinrun_world;

// In a written level, its place is rounded down to a cell, and only the sign of a Procgen walker's vx counts.
typedef struct coinrun_monster {
    float x, y, vx;
    int32_t kind, look;
} coinrun_monster;

typedef enum coinrun_verdict { COINRUN_GAVE_UP, COINRUN_WON, COINRUN_NO_WAY } coinrun_verdict;

// Searches for actions that win the level, trying at most `budget` positions. `actions` has room for
// `rules->time_limit` of them, and those that are found follow the first `played`, which is usually 0. `*count`
// becomes their number, or 0 if there are none. Sticky actions are ignored. The level is `written`, unless that is
// null. With `quick_only` it leaves out the full search, which alone can show that there is no way.
COINRUN_API coinrun_status coinrun_solve(const coinrun_rules* rules, uint32_t seed, const coinrun_world* written,
                                         const coinrun_monster* monsters, int32_t budget, uint8_t* actions,
                                         int32_t played, int32_t* count, int32_t quick_only, int32_t* verdict);

// ------------------------------------------------------------------------------------------------------------ Art

typedef struct coinrun_art coinrun_art;

typedef enum coinrun_technique {
    COINRUN_GENERAL,         // keeps the images, and draws any size and zoom
    COINRUN_STAMPS,          // keeps only stamps, and draws 64 x 64 at the game's own zoom, with AVX2 if there is any
    COINRUN_PORTABLE_STAMPS  // the same bytes without AVX2
} coinrun_technique;

// The three games of 2018 can share their art.
COINRUN_API coinrun_status coinrun_art_create(int32_t game, int32_t technique, coinrun_art** art);
COINRUN_API void coinrun_art_destroy(coinrun_art* art);

// Gives the art one image, numbered as in render/sprites.h or render/procgen_scene.h, as rows of straight RGBA from the
// top. Drawing what was never loaded is a bad argument. Images that are not being drawn may be loaded while others are.
COINRUN_API coinrun_status coinrun_art_load(coinrun_art* art, int32_t image, const uint8_t* rgba, int32_t width,
                                            int32_t height);

typedef enum coinrun_subject {
    COINRUN_CAMERA,   // size x size x 3 bytes round the player
    COINRUN_MAP,      // size x size x 3 bytes of the whole world; needs general art
    COINRUN_SYMBOLS,  // 13 x 13 x 13 bytes; the other fields of the view are ignored
    COINRUN_CENTRED,  // 8 x 15 x 12 + 6 bytes; likewise
} coinrun_subject;

typedef struct coinrun_view {
    const coinrun_art* art;  // the maze needs one too, though with no images
    double zoom;             // the view spans 64 / zoom cells
    int32_t subject;
    int32_t size;  // usually 64
    int32_t paint_velocity;
    int32_t cutout;
    // Only Procgen's game has these. Smoothing and monochrome need general art.
    int32_t smooth, no_background, restrict_themes, monochrome;
} coinrun_view;

// -------------------------------------------------------------------------------------------------------- Batches

typedef struct coinrun_batch coinrun_batch;

// What a slot last did.
typedef struct coinrun_outcome {
    uint64_t level_seed;    // or a written level's id
    uint64_t playing_seed;  // differs from `level_seed` only after a restart in the same step
    float reward, episode_return;
    int32_t length;
    uint8_t ending;  // 0 none, 1 coin, 2 monster, 3 lava, 4 time
    uint8_t solved, reached_goal, terminated, truncated;
    uint8_t coin_moved, ghost_coin;  // in Procgen's game; the second is whether it has been touched
} coinrun_outcome;

// Levels are drawn from `count` seeds: those of `seeds` or `ids`, or if both are null, the consecutive ones from
// `first`.
typedef struct coinrun_level_set {
    const uint32_t* seeds;  // kept, and must outlive the batch
    uint64_t first, count;
    const uint64_t* ids;  // likewise; its written levels must be added before any is picked
} coinrun_level_set;

// `outcomes` has an entry for each slot. It is kept, must outlive the batch, and is updated by every call that
// changes a game. Each slot starts in the first level of the set, or in level 0 if that is of `ids`.
COINRUN_API coinrun_status coinrun_batch_create(const coinrun_rules* rules, const coinrun_level_set* levels,
                                                int32_t slots, int32_t threads, coinrun_outcome* outcomes,
                                                coinrun_batch** batch);
COINRUN_API void coinrun_batch_destroy(coinrun_batch* batch);

// Gives the batch a copy of a written level, or with a null `world` takes it away. Games in progress play on.
COINRUN_API coinrun_status coinrun_batch_write_level(coinrun_batch* batch, uint64_t id, const coinrun_world* world,
                                                     const coinrun_monster* monsters);

// Each slot has its own generator, which picks its level and noise seeds. `roll` takes one number from it.
COINRUN_API coinrun_status coinrun_batch_seed(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                              const uint64_t* seeds);
COINRUN_API coinrun_status coinrun_batch_roll(coinrun_batch* batch, int32_t slot, uint64_t* number);

// Starts a level in each of `count` different slots. Either list of seeds may be null, to have them picked.
COINRUN_API coinrun_status coinrun_batch_restart(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                                 const uint64_t* level_seeds, const uint64_t* noise_seeds);

typedef enum coinrun_restart {
    COINRUN_NEVER,      // an ended game plays on
    COINRUN_SAME_STEP,  // a game that ends is restarted before it is drawn
    COINRUN_NEXT_STEP   // a game that had ended is restarted instead of being stepped
} coinrun_restart;

// Plays an action in every slot, and then draws every slot unless `frames` is null.
COINRUN_API coinrun_status coinrun_batch_step(coinrun_batch* batch, const int64_t* actions, int32_t restart,
                                              const coinrun_view* view, uint8_t* frames);

// Draws `count` frames, one after another.
COINRUN_API coinrun_status coinrun_batch_draw(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                              const coinrun_view* view, uint8_t* frames);

// All that a slot needs to continue: the level follows from its id, and the monsters from the clock.
// Users store this, so a change here needs a new format in coinrun/env/saved_state.py.
typedef struct coinrun_saved {
    uint64_t picker, noise_seed;
    uint32_t level_seed;
    int32_t clock;
    float x, y, vx, vy, charge;
    uint8_t climbing, facing_left, last_action, ending, reached_goal;
    uint8_t padding[3];
    uint32_t level_high;       // the upper half of the level's id
    uint64_t coins_taken[64];  // bit x of entry y
} coinrun_saved;

typedef struct coinrun_saved_walker {
    float trail[9];  // its x after each recent step, by the clock modulo 9
    float vx;
} coinrun_saved_walker;

// The same for Procgen's game, whose walkers depend on the player.
typedef struct coinrun_procgen_saved {
    uint64_t picker, noise_seed;
    uint32_t level_seed;
    int32_t clock;
    float x, y, vx, vy;
    int32_t coins_paid;
    uint8_t facing_left, on_crate, supported, pushing, last_action, ending, reached_goal, ghost_coin;
    uint32_t level_high;
    coinrun_saved_walker walkers[35];
} coinrun_procgen_saved;

// `saved` is an array of the game's own kind of record.
COINRUN_API coinrun_status coinrun_batch_save(const coinrun_batch* batch, const int32_t* slots, int32_t count,
                                              void* saved);
COINRUN_API coinrun_status coinrun_batch_restore(coinrun_batch* batch, const int32_t* slots, int32_t count,
                                                 const void* saved);

// Reads one slot, with as many of its monsters as `room` allows.
COINRUN_API coinrun_status coinrun_batch_read(const coinrun_batch* batch, int32_t slot, coinrun_world* world,
                                              coinrun_monster* monsters, int32_t room);

#ifdef __cplusplus
}
#endif
#endif
