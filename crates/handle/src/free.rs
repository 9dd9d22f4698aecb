/// Enough 64-way levels for [`CAPACITY`](crate::CAPACITY) slots.
const LEVELS: usize = 4;

/// A set of slots that gives out its lowest first.
#[derive(Default)]
pub(crate) struct FreeSlots {
    /// Lower than every slot in `levels`. A slot that is freed and refilled at once never touches the bits.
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
        self.first_bit().inspect(|&slot| self.clear_bit(slot))
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().map(|words| words.capacity() * 8).sum()
    }

    #[inline]
    fn first_bit(&self) -> Option<usize> {
        self.levels[LEVELS - 1].first().filter(|&&top| top != 0)?;
        Some(self.levels.iter().rev().fold(0, |at, words| at * 64 + words[at].trailing_zeros() as usize))
    }

    #[inline]
    fn set_bit(&mut self, mut at: usize) {
        self.bits_set += 1;
        for words in &mut self.levels {
            if words.len() <= at / 64 {
                words.resize(at / 64 + 1, 0);
            }
            let before = words[at / 64];
            words[at / 64] |= 1 << (at % 64);
            at /= 64;
            if before != 0 {
                break;
            }
        }
    }

    #[inline]
    fn clear_bit(&mut self, mut at: usize) {
        self.bits_set -= 1;
        for words in &mut self.levels {
            words[at / 64] &= !(1 << (at % 64));
            at /= 64;
            if words[at] != 0 {
                break;
            }
        }
    }
}
