use std::cell::RefCell;
use std::rc::Rc;

use crate::state::Msg;

/// Where listeners leave messages for the next frame.
#[derive(Clone, Default)]
pub struct Inbox(Rc<RefCell<Vec<Msg>>>);

impl Inbox {
    pub fn send(&self, message: Msg) {
        self.0.borrow_mut().push(message);
    }

    pub fn take(&self) -> Vec<Msg> {
        self.0.take()
    }
}
