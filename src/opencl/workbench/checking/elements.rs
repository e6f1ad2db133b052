//! What a kernel's memory holds, as far as its parameters and its build options tell.

use crate::opencl::driver::MemoryParameter;
use crate::opencl::driver::formats::CHANNEL_TYPES;
use crate::opencl::workbench::scalar::{Scalar, UCHAR};
use crate::support::text::pattern;
use crate::support::values::Variables;

/// The type of a parameter's values, or why they cannot be made up. `fallback` is for bytes of
/// which nothing more is known.
pub(super) fn of(
    parameter: &MemoryParameter,
    macros: &Variables,
    fallback: Option<Scalar>,
) -> Result<Scalar, String> {
    if let Some(image) = parameter.memory.image {
        let listed = CHANNEL_TYPES
            .iter()
            .find(|(_, code)| *code == image.channel_type);
        // Any bits are a valid pixel of a normalised type.
        return Ok(listed
            .and_then(|(name, _)| name.parse().ok())
            .unwrap_or(UCHAR));
    }
    of_buffer(&parameter.name, &parameter.type_name, macros, fallback)
}

fn of_buffer(
    name: &str,
    type_name: &str,
    macros: &Variables,
    fallback: Option<Scalar>,
) -> Result<Scalar, String> {
    let declared = type_name.trim_end_matches(['*', ' ']);
    let is_raw = ["uchar", "unsigned char", "void", ""].contains(&declared);
    let scalar = if is_raw {
        from_macros(name, macros)
            .or(fallback)
            .or(scalar_named(declared))
    } else {
        scalar_named(declared).or(fallback)
    };

    let holds_positions =
        pattern!(r"(?i)(?:^|_)(?:off|offsets?|ind|idx|index|indices|indirect)(?:_|$)");
    match scalar {
        Some(scalar) if (is_raw || scalar.is_integer()) && holds_positions.is_match(name) => {
            Err("it seems to hold positions in other memory".into())
        }
        Some(scalar) => Ok(scalar),
        None if declared.is_empty() => Err("the driver does not tell its type".into()),
        None => Err(format!("its type, {declared}, is no number")),
    }
}

/// A library that passes all memory as bytes says in macros what they are: `src_ptr` has the type
/// `SRC_DATA_TYPE`, or else `DATA_TYPE`.
fn from_macros(name: &str, macros: &Variables) -> Option<Scalar> {
    let tensor = name.trim_end_matches("_ptr").to_uppercase();
    let names = [&format!("{tensor}_DATA_TYPE"), "DATA_TYPE", "SRC_DATA_TYPE"];
    names
        .into_iter()
        .find_map(|name| scalar_named(macros.get(name)?))
}

/// That of a scalar or a vector type.
fn scalar_named(name: &str) -> Option<Scalar> {
    let name = name.replace("unsigned ", "u");
    name.trim_end_matches(|c: char| c.is_ascii_digit())
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opencl::workbench::build_options::macros;

    #[test]
    fn the_declaration_decides_unless_it_is_of_bytes() {
        let macros = macros("-DDATA_TYPE=half -DBIA_DATA_TYPE=int");
        let type_of =
            |name, declared| of_buffer(name, declared, &macros, None).map(|scalar| scalar.name);

        assert_eq!(type_of("a", "float4*"), Ok("float"));
        assert_eq!(type_of("a", "unsigned int*"), Ok("uint"));
        assert_eq!(type_of("src_ptr", "uchar*"), Ok("half"));
        assert_eq!(type_of("bia_ptr", "uchar*"), Ok("int"));
        assert!(type_of("off_ptr", "uchar*").is_err());
        assert!(type_of("nodes", "struct node*").is_err());
    }
}
