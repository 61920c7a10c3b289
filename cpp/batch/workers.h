// Threads that share out a loop. The caller works too, and never waits for a thread that has not begun.
#pragma once

#include <functional>
#include <memory>

namespace coinrun {

class Workers {
  public:
    using Job = std::function<void(int first, int end)>;

    // `threads` counts the caller.
    explicit Workers(int threads);
    ~Workers();

    // Calls `job` on ranges that together cover 0 to `count` once, and throws what it throws.
    void run(int count, const Job& job);

  private:
    class Crew;

    void forget_crew_after_fork();

    const int threads_;
    long process_ = 0;
    std::unique_ptr<Crew> crew_;  // started on first use
};

}  // namespace coinrun
