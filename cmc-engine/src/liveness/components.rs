//! Strongly connected components, by Tarjan's algorithm with a stack of its own.

const UNSEEN: u32 = u32::MAX;

/// For each of `count` vertices, a number that it shares with just those of its component.
pub fn components<I: Iterator<Item = u32>>(
    count: usize,
    successors: impl Fn(u32) -> I,
) -> Vec<u32> {
    let (mut order, mut lowest, mut component) =
        (vec![UNSEEN; count], vec![0; count], vec![UNSEEN; count]);
    let (mut path, mut open, mut seen) = (Vec::new(), Vec::new(), 0);
    for root in 0..count as u32 {
        let mut entering = (order[root as usize] == UNSEEN).then_some(root);
        loop {
            if let Some(vertex) = entering.take() {
                (order[vertex as usize], lowest[vertex as usize], seen) = (seen, seen, seen + 1);
                path.push((vertex as usize, successors(vertex)));
                open.push(vertex as usize);
            }
            let Some((vertex, onward)) = path.last_mut() else {
                break;
            };
            let vertex = *vertex;
            match onward.next().map(|next| (next, order[next as usize])) {
                Some((next, UNSEEN)) => entering = Some(next),
                Some((next, order)) if component[next as usize] == UNSEEN => {
                    lowest[vertex] = lowest[vertex].min(order)
                }
                Some(_) => {}
                None => {
                    path.pop();
                    if let Some(&(parent, _)) = path.last() {
                        lowest[parent] = lowest[parent].min(lowest[vertex]);
                    }
                    while lowest[vertex] == order[vertex] && component[vertex] == UNSEEN {
                        component[open.pop().expect("the vertex is open")] = vertex as u32;
                    }
                }
            }
        }
    }
    component
}
