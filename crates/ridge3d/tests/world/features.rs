use std::process::Command;

fn dependencies(flags: &[&str]) -> Vec<String> {
    let tree = ["tree", "--offline", "--package", "ridge3d", "--edges", "normal", "--prefix", "none"];
    let output = Command::new(env!("CARGO")).args(tree).args(flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

#[test]
fn a_game_server_depends_on_no_gpu_window_or_audio() {
    let server = dependencies(&["--no-default-features"]);
    assert!(server.iter().any(|name| name == "rapier3d"));
    for banned in ["wgpu", "winit", "kira", "rerecast", "basisu"] {
        assert!(!server.iter().any(|name| name.starts_with(banned)), "it depends on {banned}");
    }
    assert!(dependencies(&[]).iter().any(|name| name == "wgpu"));
}
