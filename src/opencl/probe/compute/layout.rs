//! The types and shapes in which the chains are computed, and the kernels' source for them.

/// The most lanes that a vector has in OpenCL C.
pub(super) const WIDEST_VECTOR: usize = 16;

/// A type that the chains compute in.
pub(crate) struct NumberType {
    /// In OpenCL C.
    name: &'static str,
    bytes: usize,
    pub is_integer: bool,
    /// What a device must have in order to support it.
    pub extension: Option<&'static str>,
    /// The longest chain.
    pub most_steps: usize,
}

pub(crate) const FLOAT: NumberType = NumberType {
    name: "float",
    bytes: 4,
    is_integer: false,
    extension: None,
    most_steps: 16_384,
};

pub(crate) const HALF: NumberType = NumberType {
    name: "half",
    bytes: 2,
    extension: Some("cl_khr_fp16"),
    // A half counts exactly only up to 2048.
    most_steps: 1_920,
    ..FLOAT
};

pub(crate) const DOUBLE: NumberType = NumberType {
    name: "double",
    bytes: 8,
    extension: Some("cl_khr_fp64"),
    ..FLOAT
};

pub(crate) const UINT: NumberType = NumberType {
    name: "uint",
    is_integer: true,
    ..FLOAT
};

impl NumberType {
    /// The bits of `value` as the kernels take and give it. Seeds, operands and sums are passed as
    /// `uint` for integers, and as `float` for all other types.
    pub(super) fn passed_bits(&self, value: usize) -> u32 {
        if self.is_integer {
            u32::try_from(value).unwrap_or(u32::MAX)
        } else {
            (value as f32).to_bits()
        }
    }
}

/// What one work-item computes side by side.
#[derive(Clone, Copy)]
pub(super) struct ChainShape {
    /// The lanes of each chain's vector.
    pub width: usize,
    pub chains: usize,
}

/// How the kernels are laid out for one kind of device.
pub(super) struct ChainLayout {
    /// Each has enough chains to fill the pipelines, and few enough to stay in the registers.
    pub shapes: [ChainShape; 2],
    /// How many steps are unrolled in one round of the kernel's loop.
    pub steps_per_round: usize,
    pub group: usize,
}

impl ChainLayout {
    pub(super) fn for_cpu(number: &NumberType) -> Self {
        Self {
            shapes: [
                ChainShape::filling(32, number, 12),
                ChainShape::filling(64, number, 6),
            ],
            steps_per_round: 8,
            group: 16,
        }
    }

    pub(super) fn for_gpu(number: &NumberType) -> Self {
        Self {
            shapes: [
                ChainShape::filling(4, number, 8),
                ChainShape::filling(16, number, 2),
            ],
            steps_per_round: 64,
            group: 256,
        }
    }

    /// The OpenCL C for all shapes. The kernel for the shape at index N is named `chainsN`.
    pub(super) fn source(&self, number: &NumberType) -> String {
        let mut source = String::new();
        if let Some(extension) = number.extension {
            source += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
        }
        source += include_str!("compute.cl");
        for (index, &ChainShape { width, chains }) in self.shapes.iter().enumerate() {
            let type_suffix = match width {
                1 => String::new(),
                _ => width.to_string(),
            };
            source += &format!("CHAINED(chains{index}, {type_suffix}, {chains})\n");
        }
        source
    }

    pub(super) fn build_options(&self, number: &NumberType) -> String {
        let sum = if number.is_integer {
            "-DSUM=uint -DIS_INTEGER"
        } else {
            "-DSUM=float"
        };
        format!(
            "-DTYPE={} -DSTEPS={} {sum}",
            number.name, self.steps_per_round
        )
    }
}

impl ChainShape {
    /// Chains whose vectors come as near to `vector_bytes` as OpenCL's types allow.
    fn filling(vector_bytes: usize, number: &NumberType, chains: usize) -> Self {
        Self {
            width: (vector_bytes / number.bytes).clamp(1, WIDEST_VECTOR),
            chains,
        }
    }
}
