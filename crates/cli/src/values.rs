//! Reading the values of options. An error here is bad usage.

use ridge_cli::Result;
use ridge_data::Number;
use ridge3d::nav::BakeDesc;
use ridge3d::render::Background;
use ridge3d::{ColorSpace, LARGEST, LightDesc, Vec3};

pub fn number(text: &str, range: std::ops::RangeInclusive<f32>) -> Result<f32> {
    let number: f32 = text.trim().parse()?;
    number.within(range, "it")?;
    Ok(number)
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N]> {
    let numbers: Vec<f32> = text.split(',').map(|part| number(part, -LARGEST..=LARGEST)).collect::<Result<_>>()?;
    numbers.try_into().map_err(|_| format!("it needs {N} numbers with commas between them").into())
}

pub fn point(text: &str) -> Result<Vec3> {
    numbers(text).map(Vec3::from_array)
}

pub fn size(text: &str) -> Result<[u32; 2]> {
    let (width, height) = text.split_once(['x', 'X', '×']).ok_or("it needs a width and a height, as in 1280x720")?;
    Ok([width.parse::<std::num::NonZeroU32>()?.get(), height.parse::<std::num::NonZeroU32>()?.get()])
}

pub fn sun(text: &str) -> Result<LightDesc> {
    let [x, y, z, lux] = if text == "none" { [0.0, 1.0, 0.0, 0.0] } else { numbers(text)? };
    Ok(LightDesc::sun(Vec3::new(x, y, z).try_normalize().ok_or("the vector is zero")?, lux).checked()?)
}

pub fn background(text: &str) -> Result<Background> {
    if text == "transparent" {
        return Ok(Background::Transparent);
    }
    let digits = text.strip_prefix('#').unwrap_or(text);
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        Ok([_, rgb @ ..]) if digits.len() == 6 => Ok(Background::Color(rgb.map(ColorSpace::decode_srgb).into())),
        _ => Err("it must be #RRGGBB or transparent".into()),
    }
}

pub fn agent(text: &str) -> Result<BakeDesc> {
    let [radius, height, step, slope] = numbers(text)?;
    let desc = BakeDesc { radius, height, step, slope: slope.to_radians(), ..BakeDesc::default() };
    desc.check()?;
    Ok(desc)
}
