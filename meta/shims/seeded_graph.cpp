// Preloaded into one of ArmCL's graphs, this gives it seeded weights and input, and saves its output.
//
// ARMBENCH_GRAPH_SEED is the seed, and ARMBENCH_GRAPH_OUTPUT the .npy file to write.
// Both happen in the first iteration only, so that the others are timed as without it.

#include "arm_compute/core/Helpers.h"
#include "arm_compute/core/ITensor.h"
#include "arm_compute/graph/Edge.h"
#include "arm_compute/graph/Graph.h"
#include "arm_compute/graph/INode.h"
#include "arm_compute/graph/ITensorAccessor.h"
#include "arm_compute/graph/Tensor.h"
#include "arm_compute/graph/frontend/Stream.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace arm_compute;

// The values of a tensor are uniform in this range.
struct Range {
    float centre;
    float reach;
};

const Range INPUT = {0.f, 1.f};
const Range OFFSET = {0.f, .1f};
const Range FACTOR = {1.f, .2f};

// Read on loading, so that the driver's child processes are not given this library.
const struct Settings {
    uint64_t seed = std::strtoull(std::getenv("ARMBENCH_GRAPH_SEED"), nullptr, 10);
    std::string output_file = std::getenv("ARMBENCH_GRAPH_OUTPUT");
    Settings() { unsetenv("LD_PRELOAD"); }
} settings;

// SplitMix64, which gives the same numbers with every compiler.
uint64_t mix(uint64_t bits) {
    bits += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

float between_minus_one_and_one(uint64_t bits) {
    return static_cast<float>(bits >> 40) / (1 << 23) - 1.f;
}

// Visits the elements in the order of NCHW, so that a value's place does not depend on the layout.
template <typename Visitor> void for_each_element(ITensor &tensor, Visitor visit) {
    const ITensorInfo &info = *tensor.info();
    // A matrix is the same in both.
    const bool is_nhwc = info.data_layout() == DataLayout::NHWC && info.num_dimensions() > 2;
    const size_t x = is_nhwc ? 1 : 0, y = is_nhwc ? 2 : 1, z = is_nhwc ? 0 : 2;
    const Strides &strides = info.strides_in_bytes();
    uint8_t *const first = tensor.buffer() + info.offset_first_element_in_bytes();

    for (size_t n = 0; n < info.tensor_shape().total_size_upper(3); ++n)
        for (size_t c = 0; c < info.dimension(z); ++c)
            for (size_t h = 0; h < info.dimension(y); ++h)
                for (size_t w = 0; w < info.dimension(x); ++w)
                    visit(first + n * strides[3] + c * strides[z] + h * strides[y] + w * strides[x]);
}

// How one tensor stores real numbers.
class Encoding {
public:
    explicit Encoding(const ITensorInfo &info) : type(info.data_type()), quantization(info.quantization_info().uniform()) {}

    void store(float value, uint8_t *element) const {
        switch (type) {
        case DataType::F32: *reinterpret_cast<float *>(element) = value; break;
        case DataType::F16: *reinterpret_cast<half *>(element) = half_float::half_cast<half, std::round_to_nearest>(value); break;
        case DataType::QASYMM8: *element = quantized(value, 0, 255); break;
        case DataType::QASYMM8_SIGNED: *reinterpret_cast<int8_t *>(element) = quantized(value, -128, 127); break;
        // A quantized layer's bias, whose scale the tensor does not know.
        case DataType::S32: *reinterpret_cast<int32_t *>(element) = 0; break;
        default: throw std::runtime_error("armbench cannot seed a tensor of this type");
        }
    }

    float load(const uint8_t *element) const {
        switch (type) {
        case DataType::F32: return *reinterpret_cast<const float *>(element);
        case DataType::F16: return *reinterpret_cast<const half *>(element);
        case DataType::QASYMM8: return (*element - quantization.offset) * quantization.scale;
        case DataType::QASYMM8_SIGNED: return (static_cast<int8_t>(*element) - quantization.offset) * quantization.scale;
        default: throw std::runtime_error("armbench cannot save an output of this type");
        }
    }

private:
    int quantized(float value, float lowest, float highest) const {
        return std::min(highest, std::max(lowest, std::round(value / quantization.scale) + quantization.offset));
    }

    DataType type;
    UniformQuantizationInfo quantization;
};

// A graph runs for as long as its accessors return true. So this one alternates, as ArmCL's own do.
class Filler final : public graph::ITensorAccessor {
public:
    Filler(uint64_t stream, Range range) : stream(stream), range(range) {}

    bool access_tensor_data() { return !is_filled; }

    bool access_tensor(ITensor &tensor) override {
        if (!is_filled) {
            const Encoding encoding(*tensor.info());
            for_each_element(tensor, [&](uint8_t *element) {
                encoding.store(range.centre + range.reach * between_minus_one_and_one(mix(stream++)), element);
            });
            is_filled = true;
        }
        return goes_on = !goes_on;
    }

private:
    uint64_t stream;
    Range range;
    bool is_filled = false;
    bool goes_on = false;
};

void write_npy(const std::vector<float> &values) {
    std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + std::to_string(values.size()) + ",), }";
    header.resize(117, ' ');
    std::ofstream file(settings.output_file, std::ios::binary);
    // The magic, version 1.0, and the header's length of 118.
    file.write("\x93NUMPY\x01\x00\x76\x00", 10) << header << '\n';
    file.write(reinterpret_cast<const char *>(values.data()), values.size() * sizeof(float));
    if (!file.flush()) throw std::runtime_error("cannot write " + settings.output_file);
}

// The values of all the graph's outputs follow one another in one file.
class Saver final : public graph::ITensorAccessor {
public:
    bool access_tensor_data() { return !is_saved; }

    bool access_tensor(ITensor &tensor) override {
        static std::vector<float> values;
        if (!is_saved) {
            const Encoding encoding(*tensor.info());
            for_each_element(tensor, [&](uint8_t *element) { values.push_back(encoding.load(element)); });
            write_npy(values);
            is_saved = true;
        }
        return true;
    }

private:
    bool is_saved = false;
};

// Weights that keep the signal's size through a ReLU, so that a deep graph neither dies out nor saturates.
Range weights_for(size_t inputs_per_output) {
    return {0.f, std::sqrt(6.f / inputs_per_output)};
}

// The range for a constant, by what the layer that reads it takes it for.
Range range_of_constant(const graph::INode &constant) {
    if (constant.output_edges().empty()) return OFFSET;
    const graph::Edge &edge = *constant.graph()->edge(*constant.output_edges().begin());
    const graph::TensorDescriptor &description = constant.output(0)->desc();
    const TensorShape &shape = description.shape;
    const bool is_first = edge.consumer_idx() == 1;
    const size_t channels = shape[description.layout == DataLayout::NHWC ? 0 : 2];

    switch (edge.consumer()->type()) {
    case graph::NodeType::ConvolutionLayer:
    case graph::NodeType::DeconvolutionLayer: return is_first ? weights_for(shape.total_size_lower(3)) : OFFSET;
    case graph::NodeType::DepthwiseConvolutionLayer: return is_first ? weights_for(shape.total_size() / channels) : OFFSET;
    case graph::NodeType::FullyConnectedLayer: return is_first ? weights_for(shape[0]) : OFFSET;
    // Its constants are the mean, the variance, beta and gamma.
    case graph::NodeType::BatchNormalizationLayer: return edge.consumer_idx() % 2 == 0 ? FACTOR : OFFSET;
    default: return FACTOR;
    }
}

void attach_accessors(graph::Graph &graph) {
    for (const auto &node : graph.nodes()) {
        if (!node) continue;
        const uint64_t stream = mix(mix(settings.seed) + node->id());
        if (node->type() == graph::NodeType::Input) {
            node->output(0)->set_accessor(std::make_unique<Filler>(stream, INPUT));
        } else if (node->type() == graph::NodeType::Const) {
            node->output(0)->set_accessor(std::make_unique<Filler>(stream, range_of_constant(*node)));
        } else if (node->type() == graph::NodeType::Output) {
            node->input(0)->set_accessor(std::make_unique<Saver>());
        }
    }
}

} // namespace

// Takes the place of ArmCL's function, which every graph calls once it has all its layers.
void arm_compute::graph::frontend::Stream::finalize(Target target, const GraphConfig &config) {
    using Finalize = void (*)(Stream *, Target, const GraphConfig &);
    const char *const symbol = "_ZN11arm_compute5graph8frontend6Stream8finalizeENS0_6TargetERKNS0_11GraphConfigE";
    attach_accessors(graph());
    reinterpret_cast<Finalize>(dlsym(RTLD_NEXT, symbol))(this, target, config);
}
