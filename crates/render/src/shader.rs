use ridge_data::{Invalid, MapKind, require};
use wgpu::naga;

const PLAIN: &str = "fn shade(surface: ptr<function, Surface>, at: Fragment) {}";

/// The whole module for a material's own WGSL, or for none. That comes first, so its line numbers stay true.
pub(crate) fn assemble(custom: Option<&str>) -> String {
    let map = |at: usize| {
        let (texture, sampler) = (1 + 2 * at, 2 + 2 * at);
        format!(
            "@group(1) @binding({texture}) var map_{at}: texture_2d<f32>; \
             @group(1) @binding({sampler}) var sampler_{at}: sampler;\n"
        )
    };
    let maps: String = (0..MapKind::COUNT).map(map).collect();
    let parts = [
        include_str!("shaders/vertex.wgsl"),
        include_str!("shaders/surface.wgsl"),
        include_str!("shaders/lighting.wgsl"),
        include_str!("shaders/passes.wgsl"),
    ];
    [custom.unwrap_or(PLAIN), &maps, &parts.join("\n")].join("\n")
}

/// Checks WGSL with no device, so that the error comes from the call, on whichever thread that is.
pub(crate) fn compile(custom: &str) -> Result<String, Invalid> {
    let refusal = |cause: String| Invalid(format!("the shader does not compile: {}", cause.trim_end()));
    let source = assemble(Some(custom));
    let module = naga::front::wgsl::parse_str(&source).map_err(|cause| refusal(cause.emit_to_string(&source)))?;
    let mut validator = naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::default() | naga::valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32,
    );
    let info = validator.validate(&module).map_err(|cause| refusal(cause.emit_to_string(&source)))?;

    let is_custom = |span: naga::Span| span.to_range().is_some_and(|range| range.start < custom.len());
    let binds = module
        .global_variables
        .iter()
        .any(|(at, global)| global.binding.is_some() && is_custom(module.global_variables.get_span(at)));
    let overrides = module.overrides.iter().any(|(at, _)| is_custom(module.overrides.get_span(at)));
    require!(
        !binds && !overrides,
        "a shader cannot declare bindings or overrides: use the material's maps and parameters"
    );
    // The passes that draw shadows and pick call it too, and they bind only the geometry and the material.
    let shade = module.functions.iter().find(|(_, function)| function.name.as_deref() == Some("shade"));
    for (at, global) in
        module.global_variables.iter().filter(|(_, global)| global.binding.is_some_and(|bound| bound.group > 1))
    {
        let name = global.name.as_deref().unwrap_or_default();
        require!(
            shade.is_none_or(|(shade, _)| info[shade][at].is_empty()),
            "a shader cannot read `{name}`, which is Ridge's own"
        );
    }
    Ok(source)
}
