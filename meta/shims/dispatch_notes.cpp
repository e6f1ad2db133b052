// Preloaded into one of ArmCL's graphs, this writes a line for each dispatch, with tabs between: the
// kernel's name, its key in a tuner file, and its layer. ARMBENCH_DISPATCH_NOTES names the file.

#include "arm_compute/core/CL/CLKernelLibrary.h"
#include "arm_compute/core/GPUTarget.h"
#include "arm_compute/core/Window.h"
#include "arm_compute/graph/INode.h"
#include "arm_compute/graph/Workload.h"
#include "src/core/CL/ICLKernel.h"

#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <string>

namespace {

// Read on loading, so that the driver's child processes are not given this library.
const struct Settings {
    std::string file = std::getenv("ARMBENCH_DISPATCH_NOTES");
    Settings() { unsetenv("LD_PRELOAD"); }
} settings;

// Empty outside a layer, as when weights are prepared.
std::string current_layer;

// Empty for a kernel that the tuner leaves alone.
std::string tuner_key(arm_compute::ICLKernel &kernel) {
    if (kernel.config_id() == arm_compute::default_config_id) return "";
    const unsigned int compute_units = arm_compute::CLKernelLibrary::get().get_num_compute_units();
    return kernel.config_id() + "_" + arm_compute::string_from_target(kernel.get_target()) + "_MP" + std::to_string(compute_units);
}

} // namespace

// Takes the place of ArmCL's function, which runs one layer.
void arm_compute::graph::execute_task(ExecutionTask &task) {
    using Execute = void (*)(ExecutionTask &);
    static const Execute real = reinterpret_cast<Execute>(dlsym(RTLD_NEXT, "_ZN11arm_compute5graph12execute_taskERNS0_13ExecutionTaskE"));
    current_layer = task.node ? task.node->name() : "";
    real(task);
    current_layer.clear();
}

// Takes the place of ArmCL's function, through which every dispatch goes.
void arm_compute::enqueue(cl::CommandQueue &queue, ICLKernel &kernel, const Window &window, const cl::NDRange &local_size,
                          bool pads_global_size) {
    using Enqueue = void (*)(cl::CommandQueue &, ICLKernel &, const Window &, const cl::NDRange &, bool);
    const char *const symbol = "_ZN11arm_compute7enqueueERN2cl12CommandQueueERNS_9ICLKernelERKNS_6WindowERKNS0_7NDRangeEb";
    static const Enqueue real = reinterpret_cast<Enqueue>(dlsym(RTLD_NEXT, symbol));
    static std::ofstream file(settings.file);

    const bool is_dispatched = kernel.kernel()() != nullptr && window.num_iterations_total() > 0;
    if (is_dispatched) {
        file << kernel.kernel().getInfo<CL_KERNEL_FUNCTION_NAME>().c_str() << '\t' << tuner_key(kernel) << '\t' << current_layer << '\n';
    }
    real(queue, kernel, window, local_size, pads_global_size);
}
