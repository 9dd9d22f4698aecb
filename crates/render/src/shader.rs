//! Putting the shader module together, and checking a material's own WGSL.

use ridge_data::{Invalid, MapKind, require};
use wgpu::naga::{self, valid};

const DEFAULT_SHADE: &str = "fn shade(surface: ptr<function, Surface>, at: Fragment) {}";

/// A custom shader shares one namespace with these, so a new top-level name in them can break one.
const BUILT_IN: [&str; 4] = [
    include_str!("shaders/vertex.wgsl"),
    include_str!("shaders/surface.wgsl"),
    include_str!("shaders/lighting.wgsl"),
    include_str!("shaders/passes.wgsl"),
];

/// The whole module for a material's own WGSL, or for none. That comes first, so its line numbers stay true.
pub(crate) fn assemble(custom: Option<&str>) -> String {
    let mut source = format!("{}\n", custom.unwrap_or(DEFAULT_SHADE));
    for map in 0..MapKind::COUNT {
        let texture = 1 + 2 * map;
        let sampler = texture + 1;
        source += &format!(
            "@group(1) @binding({texture}) var map_{map}: texture_2d<f32>; \
             @group(1) @binding({sampler}) var sampler_{map}: sampler;\n"
        );
    }
    source + "\n" + &BUILT_IN.join("\n")
}

/// Checks WGSL with no device, so that the error comes from the call, on whichever thread that is. Returns the whole
/// module.
pub(crate) fn compile(custom: &str) -> Result<String, Invalid> {
    let compile_error = |cause: String| Invalid(format!("the shader does not compile: {}", cause.trim_end()));
    let source = assemble(Some(custom));
    let module = naga::front::wgsl::parse_str(&source).map_err(|cause| compile_error(cause.emit_to_string(&source)))?;
    let capabilities = valid::Capabilities::default() | valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    let info = valid::Validator::new(valid::ValidationFlags::all(), capabilities)
        .validate(&module)
        .map_err(|cause| compile_error(cause.emit_to_string(&source)))?;
    check_declarations(&module, custom.len())?;
    check_bindings_used(&module, &info)?;
    Ok(source)
}

/// Refuses bindings and overrides in the first `custom_length` bytes of the module.
fn check_declarations(module: &naga::Module, custom_length: usize) -> Result<(), Invalid> {
    let is_custom = |span: naga::Span| span.to_range().is_some_and(|range| range.start < custom_length);
    let globals = &module.global_variables;
    let declares_binding =
        globals.iter().any(|(id, global)| global.binding.is_some() && is_custom(globals.get_span(id)));
    let declares_override = module.overrides.iter().any(|(id, _)| is_custom(module.overrides.get_span(id)));
    require!(
        !declares_binding && !declares_override,
        "a shader cannot declare bindings or overrides: use the material's maps and parameters"
    );
    Ok(())
}

/// The shadow and picking passes call `shade` too, and they bind only the geometry and the material: groups 0 and 1.
fn check_bindings_used(module: &naga::Module, info: &valid::ModuleInfo) -> Result<(), Invalid> {
    let shade = module.functions.iter().find(|(_, function)| function.name.as_deref() == Some("shade"));
    let Some((shade, _)) = shade else { return Ok(()) };
    for (id, global) in module.global_variables.iter() {
        if global.binding.is_some_and(|binding| binding.group > 1) {
            let name = global.name.as_deref().unwrap_or_default();
            require!(info[shade][id].is_empty(), "a shader cannot read `{name}`, which is Ridge's own");
        }
    }
    Ok(())
}
