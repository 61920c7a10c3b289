#include "batch/workers.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#if !defined(_WIN32)
#include <unistd.h>
#endif

namespace coinrun {
namespace {

long process_id() {
#if defined(_WIN32)
    return 0;  // it has no fork
#else
    return getpid();
#endif
}

// Long enough to span the caller's work between two quick steps; short enough not to starve a learner of its core.
constexpr std::chrono::microseconds kSpin{60};

template <typename Condition>
bool spin_until(Condition condition) {
    const auto deadline = std::chrono::steady_clock::now() + kSpin;
    while (!condition())
        if (std::chrono::steady_clock::now() > deadline) return false;
    return true;
}

}  // namespace

class Workers::Crew {
  public:
    explicit Crew(int threads) : shares_(threads) {}

    ~Crew() {
        stopping_ = true;
        announce();
        for (std::thread& thread : threads_) thread.join();
    }

    void run(int count, const Job& job) {
        const int members = int(shares_.size());
        for (int member = int(threads_.size()) + 1; member < members; ++member)
            threads_.emplace_back([this, member] { serve(member); });

        job_ = &job;
        piece_ = std::clamp(count / (members * 8), 1, 16);
        for (int member = 0; member < members; ++member) {
            shares_[member].next = int(int64_t{count} * member / members);
            shares_[member].end = int(int64_t{count} * (member + 1) / members);
        }
        open_ = true;
        announce();
        work(0);
        open_ = false;
        while (!spin_until([this] { return busy_ == 0; })) std::this_thread::yield();
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

  private:
    struct alignas(64) Share {
        std::atomic<int> next{0};
        int end = 0;
    };

    void announce() {
        ++round_;
        if (sleepers_ == 0) return;
        const std::lock_guard lock(mutex_);
        wake_.notify_all();
    }

    void serve(int member) {
        for (uint64_t seen = 0;;) {
            const auto called = [&] { return round_ != seen; };
            if (!spin_until(called)) {
                std::unique_lock lock(mutex_);
                ++sleepers_;
                wake_.wait(lock, called);
                --sleepers_;
            }
            seen = round_;
            if (stopping_) return;
            ++busy_;
            if (open_) work(member);
            --busy_;
        }
    }

    // Its own share first, which is still in its cache from the last round, and then what the others have left.
    void work(int member) {
        try {
            for (size_t i = 0; i < shares_.size(); ++i) {
                Share& share = shares_[(member + i) % shares_.size()];
                for (int first; (first = share.next.fetch_add(piece_)) < share.end;)
                    (*job_)(first, std::min(first + piece_, share.end));
            }
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
        }
    }

    std::vector<Share> shares_;
    const Job* job_ = nullptr;
    int piece_ = 1;
    std::exception_ptr failure_;

    std::atomic<uint64_t> round_{0};
    std::atomic<bool> open_{false}, stopping_{false};
    std::atomic<int> busy_{0}, sleepers_{0};
    std::mutex mutex_;
    std::condition_variable wake_;
    std::vector<std::thread> threads_;
};

Workers::Workers(int threads) : threads_(threads) {}

Workers::~Workers() { forget_crew_after_fork(); }

// A forked child has none of the threads, so it can neither use nor join them, and has to leak their crew.
void Workers::forget_crew_after_fork() {
    const long process = process_id();
    if (std::exchange(process_, process) != process) static_cast<void>(crew_.release());
}

void Workers::run(int count, const Job& job) {
    if (threads_ == 1 || count <= 1) return job(0, count);
    forget_crew_after_fork();
    if (!crew_) crew_ = std::make_unique<Crew>(threads_);
    crew_->run(count, job);
}

}  // namespace coinrun
