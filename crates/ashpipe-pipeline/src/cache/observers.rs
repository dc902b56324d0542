//! Telling others of the requests that have been built.

use std::sync::Weak;

use parking_lot::RwLock;

use super::Cache;
use crate::error::Result;
use crate::key::Key;
use crate::request::Request;
use crate::shader::Shader;

pub(crate) trait Observer: Send + Sync {
    /// Called at least once for each distinct `key`. There is a shader for each module.
    fn built(&self, request: &Request, key: &Key, shaders: &[Shader]);
}

#[derive(Default)]
pub(super) struct Observers(RwLock<Vec<Weak<dyn Observer>>>);

impl Cache {
    /// Tells `observer` of every request from now on, for as long as it lives.
    pub(crate) fn observe(&self, observer: Weak<dyn Observer>) {
        let mut observers = self.observers.0.write();
        observers.retain(|observer| observer.strong_count() > 0);
        observers.push(observer);
        // Telling of hits would slow them. So requests are forgotten, and each passes by once more.
        let forgotten = std::mem::take(&mut *self.requests.write());
        drop(forgotten);
    }

    pub(super) fn tell_observers(&self, request: &Request, key: &Key) {
        for observer in self.observers.0.read().iter() {
            let Some(observer) = observer.upgrade() else { continue };
            // They were all loaded a moment ago, so this does not fail.
            let shaders = request.modules.iter().map(|module| self.load(&module.code));
            if let Ok(shaders) = shaders.collect::<Result<Vec<_>>>() {
                observer.built(request, key, &shaders);
            }
        }
    }
}
