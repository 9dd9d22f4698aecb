//! The calls for a host's own renderer: what came, went and moved.

use ridge_data::{Invalid, Number};
use ridge3d::{Affine3A, Feed, Mat4, NodeHandle, kind};

use crate::abi::{Flag, Token, rows};
use crate::{Result, functions, structs};

structs! {
    /// A node that a renderer of your own has to add or remove.
    Change {
        node: Token<kind::Node>,
        /// Otherwise it is gone. Removals come first, and a node whose template was replaced has both.
        added: Flag,
        /// It is a node of a file, which `file_of` names. A spawn's root and an empty node are not.
        in_file: Flag,
        /// Its index among that file's nodes.
        file_node: u32,
    }
}

/// Where to draw a node, if the last poll saw it.
fn polled_matrix(feed: &Feed, node: NodeHandle) -> Result<Affine3A> {
    let error = || Invalid::not_found(format!("{node:?} was not in the world at the last poll_changes"));
    Ok(feed.matrix(node).ok_or_else(error)?)
}

functions! {
    /// The nodes that have come and gone since the last poll, through spawns, despawns, rollbacks and loads alike.
    /// `blend` is how far to show things between the last two ticks; 1 is now.
    fn poll_changes(ridge, blend: f32) -> Vec<Change> {
        let mut changes = Vec::new();
        ridge.moved.clear();
        for &change in ridge.feed.poll(&ridge.world, blend) {
            match change {
                ridge3d::Change::Removed(node) => changes.push(Change { node: node.into(), ..Change::default() }),
                ridge3d::Change::Added(node) => {
                    let index = ridge.world.source(node)?.and_then(|(_, source)| source.index);
                    changes.push(Change {
                        node: node.into(),
                        added: true.into(),
                        in_file: index.is_some().into(),
                        file_node: index.unwrap_or(0),
                    });
                }
                ridge3d::Change::Moved(node) | ridge3d::Change::Morphed(node) => ridge.moved.push(node),
            }
        }
        changes
    }

    /// The nodes whose matrix, visibility or morph weights changed in the last poll, the added ones among them.
    fn moved_nodes(ridge) -> Vec<Token<kind::Node>> {
        ridge.moved.iter().map(|&node| node.into()).collect()
    }

    /// Fills in where to draw each node as of the last poll: sixteen numbers in world space, column by column.
    fn read_matrices(ridge, nodes[count]: &[Token<kind::Node>], matrices[size]: &mut [f32]) {
        for (row, node) in rows(matrices, nodes.len())?.iter_mut().zip(nodes) {
            *row = Mat4::from(polled_matrix(&ridge.feed, node.get()?)?).to_cols_array();
        }
    }

    /// Fills in a 1 for each node that is to be drawn as of the last poll, and a 0 for each that is hidden.
    fn read_visibility(ridge, nodes[count]: &[Token<kind::Node>], shown[size]: &mut [u8]) {
        for ([is_shown], node) in rows(shown, nodes.len())?.iter_mut().zip(nodes) {
            let node = node.get()?;
            polled_matrix(&ridge.feed, node)?;
            *is_shown = ridge.feed.is_visible(node).into();
        }
    }

    /// The weights to draw a node's morph targets with.
    fn morph_weights(ridge, node: NodeHandle) -> Vec<f32> {
        ridge.world.name(node)?;
        ridge.feed.morph_weights(&ridge.world, node)
    }

    /// The path or name of the template that a node is from. It is empty for a spawn's root and for an empty node.
    fn file_of(ridge, node: NodeHandle) -> String {
        ridge.world.source(node)?.map(|(template, _)| template.name.to_string()).unwrap_or_default()
    }

    /// Has the jump after a rollback shrink to a third in this many seconds. Zero, the default, shows it at once.
    fn set_smoothing(ridge, seconds: f32) {
        seconds.not_negative("the time of smoothing")?;
        ridge.feed.smoothing = seconds;
        #[cfg(feature = "native")]
        if let Some(view) = &mut ridge.view {
            view.mirror().set_smoothing(seconds);
        }
    }
}
