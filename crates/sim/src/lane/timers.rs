use quotapace_core::Time;

const INSTANCE_BITS: u32 = 8;
/// Over two years, which no run reaches.
const LATEST_NANOS: u64 = u64::MAX >> INSTANCE_BITS;

/// The earliest of the instances' deadlines, kept in a tournament tree. A node is a deadline above
/// an instance's number, so that one `min` picks both.
pub(super) struct Timers {
    /// The root is node 1, and the leaves are the second half.
    nodes: Vec<u64>,
    root: u64,
}

impl Timers {
    pub fn new(instances: usize) -> Self {
        Self { nodes: vec![u64::MAX; 2 * instances.next_power_of_two()], root: u64::MAX }
    }

    #[inline]
    pub fn next(&self) -> Time {
        Time::from_nanos(self.root >> INSTANCE_BITS)
    }

    #[inline]
    pub fn next_instance(&self) -> usize {
        usize::from(self.root as u8)
    }

    #[inline(always)]
    pub fn set(&mut self, instance: usize, deadline: Time) {
        let mut node = self.nodes.len() / 2 + instance;
        let mut earliest = deadline.as_nanos().min(LATEST_NANOS) << INSTANCE_BITS | instance as u64;
        if self.nodes[node] == earliest {
            return;
        }
        while node > 1 {
            self.nodes[node] = earliest;
            earliest = earliest.min(self.nodes[node ^ 1]);
            node /= 2;
        }
        self.nodes[1] = earliest;
        self.root = earliest;
    }
}
