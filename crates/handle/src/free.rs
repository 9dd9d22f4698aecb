//! The free list of a table, as a hierarchical bit set.

/// Enough 64-way levels for [`CAPACITY`](crate::CAPACITY) slots.
const LEVELS: usize = 4;

/// A set of slots that gives out its lowest first.
#[derive(Default)]
pub(crate) struct FreeSlots {
    /// A free slot that is lower than all in `levels`. So a slot that is freed and refilled at once touches no bits.
    lowest: Option<u32>,
    /// Level 0 has a bit for each slot, and each further level a bit for each non-zero word below it.
    levels: [Vec<u64>; LEVELS],
    bits_set: usize,
}

impl FreeSlots {
    pub fn len(&self) -> usize {
        self.bits_set + usize::from(self.lowest.is_some())
    }

    /// Adds a slot that is not in the set.
    #[inline]
    pub fn insert(&mut self, slot: usize) {
        match self.lowest {
            None if self.first_bit().is_none_or(|first| slot < first) => self.lowest = Some(slot as u32),
            Some(lowest) if slot < lowest as usize => {
                self.set_bit(lowest as usize);
                self.lowest = Some(slot as u32);
            }
            _ => self.set_bit(slot),
        }
    }

    /// Removes a slot that is in the set.
    pub fn remove(&mut self, slot: usize) {
        if self.lowest == Some(slot as u32) {
            self.lowest = None;
        } else {
            self.clear_bit(slot);
        }
    }

    #[inline]
    pub fn take_lowest(&mut self) -> Option<usize> {
        if let Some(lowest) = self.lowest.take() {
            return Some(lowest as usize);
        }
        let slot = self.first_bit()?;
        self.clear_bit(slot);
        Some(slot)
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().map(|words| words.capacity() * 8).sum()
    }

    #[inline]
    fn first_bit(&self) -> Option<usize> {
        if self.levels[LEVELS - 1].first().is_none_or(|&top| top == 0) {
            return None;
        }
        let mut index = 0;
        for words in self.levels.iter().rev() {
            index = index * 64 + words[index].trailing_zeros() as usize;
        }
        Some(index)
    }

    #[inline]
    fn set_bit(&mut self, mut index: usize) {
        self.bits_set += 1;
        for words in &mut self.levels {
            if words.len() <= index / 64 {
                words.resize(index / 64 + 1, 0);
            }
            let was_empty = words[index / 64] == 0;
            words[index / 64] |= 1 << (index % 64);
            index /= 64;
            if !was_empty {
                break;
            }
        }
    }

    #[inline]
    fn clear_bit(&mut self, mut index: usize) {
        self.bits_set -= 1;
        for words in &mut self.levels {
            words[index / 64] &= !(1 << (index % 64));
            index /= 64;
            if words[index] != 0 {
                break;
            }
        }
    }
}
