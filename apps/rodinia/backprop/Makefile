# make             builds for the GPU if there is one, else for the CPU
# make TARGET=cpu  or TARGET=gpu forces either; ARCH=sm_90 names the GPU's architecture

PROGRAM := backprop
OBJECTS := main.o train.o

ifndef TARGET
TARGET := $(shell nvidia-smi -L >/dev/null 2>&1 && echo gpu || echo cpu)
endif
ARCH ?= native
NVCC ?= nvcc
CXXFLAGS ?= -O3 -Wall -Wextra -Wno-unknown-pragmas
NVCCFLAGS ?= -O3

ifeq ($(TARGET),gpu)
COMPILE_CUDA = $(NVCC) -std=c++17 -arch=$(ARCH) $(NVCCFLAGS)
LINK = $(NVCC) -arch=$(ARCH)
else ifeq ($(TARGET),cpu)
COMPILE_CUDA = $(CXX) -std=c++17 $(CXXFLAGS) -x c++
LINK = $(CXX)
else
$(error TARGET must be gpu or cpu, not '$(TARGET)')
endif

# The stamp's name changes with the target, which rebuilds every object.
STAMP := $(TARGET)-$(ARCH).stamp
HEADERS := $(wildcard *.h *.cuh)

$(PROGRAM): $(OBJECTS)
	$(LINK) $(LDFLAGS) -o $@ $^

%.o: %.cu $(HEADERS) $(STAMP)
	$(COMPILE_CUDA) -c $< -o $@

%.o: %.cpp $(HEADERS) $(STAMP)
	$(CXX) -std=c++17 $(CXXFLAGS) -c $< -o $@

$(STAMP):
	@rm -f *.stamp
	@touch $@

.PHONY: clean
clean:
	rm -f $(PROGRAM) $(OBJECTS) *.stamp
