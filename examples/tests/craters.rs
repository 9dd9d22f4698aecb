//! A game in one process, and its save and its recording in others.

#[test]
fn a_save_and_a_replay_give_the_same_score_and_picture() {
    let folder = tempfile::tempdir().unwrap();
    let play = |commands: &str| {
        let mut game = std::process::Command::new(env!("CARGO_BIN_EXE_craters"));
        let output = game.args(commands.split(' ')).arg("picture=end.png").current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (String::from_utf8(output.stdout).unwrap(), std::fs::read(folder.path().join("end.png")).unwrap())
    };
    let played =
        play("fire=0,12 wait=200 fire=20,13 wait=200 rewind=201 fire=-15,13 wait=200 save=a.save record=a.rec");
    assert!(played.0.starts_with("tick 402: 2 craters"), "{}", played.0);
    assert!(play("load=a.save") == played);
    assert!(play("replay=a.rec") == played);
}
