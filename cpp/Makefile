# Native checks of the engine: make -C cpp TARGET. setup.py builds the library itself.

BUILD ?= ../build/checks
SEEDS ?= 1000000
AARCH64_CXX ?= aarch64-linux-gnu-g++

ENGINE := $(filter-out checks/%,$(wildcard */*.cpp))
COMMON := -std=c++17 -ffp-contract=off -pthread -Wall -Wextra -Wshadow -Werror -I. -Iinclude

native := $(CXX) -O2
address := $(CXX) -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS
thread := $(CXX) -O1 -g -fsanitize=thread
aarch64 := $(AARCH64_CXX) -O3 -static

.PHONY: check sanitize aarch64 seeds
.SECONDARY:

check: $(BUILD)/native/play
	$<

# ThreadSanitizer cannot start under the address randomisation of recent kernels, hence setarch.
sanitize: $(BUILD)/address/play $(BUILD)/address/seeds $(BUILD)/thread/play
	$(BUILD)/address/play
	$(BUILD)/address/seeds 10000
	setarch -R $(BUILD)/thread/play

aarch64: $(BUILD)/aarch64/play
	qemu-aarch64 $<

seeds: $(BUILD)/native/seeds
	$< $(SEEDS)

define flavour
$(BUILD)/$1/%.o: %.cpp Makefile
	@mkdir -p $$(@D)
	@$($1) $(COMMON) -MMD -c $$< -o $$@
$(BUILD)/$1/play $(BUILD)/$1/seeds: $(BUILD)/$1/%: $(BUILD)/$1/checks/%.o $(ENGINE:%.cpp=$(BUILD)/$1/%.o)
	@$($1) $(COMMON) $$^ -o $$@
endef
$(foreach name,native address thread aarch64,$(eval $(call flavour,$(name))))

-include $(wildcard $(BUILD)/*/*/*.d)
