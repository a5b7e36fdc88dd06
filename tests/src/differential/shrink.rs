//! Makes a failing program small.

use super::generate::Tree;

/// Applies every simplification that keeps `fails` true, until none is left.
pub fn shrink(mut program: Tree, mut fails: impl FnMut(&str) -> bool) -> Tree {
    loop {
        let size = program.to_string().len();
        shrink_at(&mut program, &mut Vec::new(), &mut fails);
        if program.to_string().len() == size {
            return program;
        }
    }
}

fn shrink_at(program: &mut Tree, path: &mut Vec<usize>, fails: &mut impl FnMut(&str) -> bool) {
    'simplified: loop {
        let original = node_at(program, path).clone();
        let size = original.to_string().len();
        for candidate in simplifications(&original) {
            if candidate.to_string().len() < size {
                *node_at(program, path) = candidate;
                if fails(&program.to_string()) {
                    continue 'simplified;
                }
            }
        }
        *node_at(program, path) = original;
        break;
    }
    // Later parts go first, because they hold the uses of what earlier ones declare.
    for index in (0..children(node_at(program, path)).len()).rev() {
        path.push(index);
        shrink_at(program, path, fails);
        path.pop();
    }
}

fn simplifications(node: &Tree) -> Vec<Tree> {
    let mut candidates = Vec::new();
    match node {
        Tree::Text(_) => {}
        Tree::Lines(lines) => candidates.extend((0..lines.len()).rev().map(|index| {
            let mut rest = lines.clone();
            rest.remove(index);
            Tree::Lines(rest)
        })),
        Tree::Rule(rule, parts) => {
            candidates.extend(["", "0", "1"].map(|text| Tree::Text(text.into())));
            parts.iter().for_each(|part| collect_stand_ins(part, rule, &mut candidates));
        }
    }
    candidates
}

/// The parts that might do the job of a production of `rule` that contains them.
fn collect_stand_ins(part: &Tree, rule: &str, found: &mut Vec<Tree>) {
    match part {
        Tree::Text(_) => {}
        Tree::Lines(_) if rule != "statement" => {}
        _ => found.push(part.clone()),
    }
}

fn children(node: &mut Tree) -> &mut [Tree] {
    match node {
        Tree::Text(_) => &mut [],
        Tree::Rule(_, parts) | Tree::Lines(parts) => parts,
    }
}

fn node_at<'t>(root: &'t mut Tree, path: &[usize]) -> &'t mut Tree {
    path.iter().fold(root, |node, &index| &mut children(node)[index])
}
