//! From any number of sets of joints and weights to the eight influences that a vertex can have.

use ridge_data::{MeshDesc, Vec4, require};

use crate::error::Result;

/// `JOINTS_n` and `WEIGHTS_n`.
pub(super) struct JointSet {
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<Vec4>,
}

/// Gives a mesh its joints and weights. It gets a second set only if that moves some vertex.
pub(super) fn assign(mesh: &mut MeshDesc, mut sets: Vec<JointSet>) -> Result<()> {
    if sets.len() > 2 {
        sets = heaviest_eight(&sets, mesh.positions.len())?;
    }
    let mut sets = sets.into_iter();
    if let Some(first) = sets.next() {
        mesh.joints = first.joints;
        mesh.weights = first.weights;
    }
    if let Some(second) = sets.next()
        && second.weights.iter().any(|&weights| weights != Vec4::ZERO)
    {
        mesh.second_joints = second.joints;
        mesh.second_weights = second.weights;
    }
    Ok(())
}

/// Two sets with each vertex's heaviest influences, whose weights add up to 1.
fn heaviest_eight(sets: &[JointSet], vertices: usize) -> Result<Vec<JointSet>> {
    for (index, set) in sets.iter().enumerate() {
        let fits = set.joints.len() == vertices && set.weights.len() == vertices;
        require!(fits, BadFile, "its JOINTS_{index} and WEIGHTS_{index} are not one for each of {vertices} positions");
    }
    let mut kept = [(); 2].map(|()| JointSet { joints: Vec::new(), weights: Vec::new() });
    let mut influences: Vec<(u16, f32)> = Vec::new();
    for vertex in 0..vertices {
        influences.clear();
        for set in sets {
            influences.extend(set.joints[vertex].into_iter().zip(set.weights[vertex].to_array()));
        }
        influences.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        influences.truncate(8);
        let total: f32 = influences.iter().map(|(_, weight)| weight).sum();
        let divisor = if total > 0.0 { total } else { 1.0 };
        let (fours, _) = influences.as_chunks::<4>();
        for (set, four) in kept.iter_mut().zip(fours) {
            set.joints.push(four.map(|(joint, _)| joint));
            set.weights.push(four.map(|(_, weight)| weight / divisor).into());
        }
    }
    Ok(kept.into())
}
