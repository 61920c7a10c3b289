// Stands in for NVIDIA's driver. It has one GPU, and fails the call that FAILING_CALL names.
#include <cstdlib>
#include <cstring>

namespace {

int the_context;
int retained = 0;
int pushed = 0;

bool fails(const char* call) { return std::strcmp(call, std::getenv("FAILING_CALL")) == 0; }

}  // namespace

extern "C" {

int contexts_held() { return retained + pushed; }

int cuInit(unsigned flags) { return flags != 0 || fails(__func__); }

int cuDeviceGet(int* device, int ordinal) {
    *device = 7;
    return ordinal != 0 || fails(__func__);
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
    if (device != 7 || fails(__func__)) return 1;
    *context = &the_context;
    ++retained;
    return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    if (device == 7) --retained;
    return 0;
}

int cuCtxPushCurrent_v2(void* context) {
    if (context != &the_context || fails(__func__)) return 1;
    ++pushed;
    return 0;
}

int cuCtxPopCurrent_v2(void**) {
    --pushed;
    return 0;
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
    *free = 7'000'000'000;
    *total = 8'000'000'000;
    return !pushed || fails(__func__);
}
}
