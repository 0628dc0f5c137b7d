//! How the bundles of one file serve one device.

use std::collections::BTreeSet;

use gfxforge_inspect::Problem;
use gfxforge_inspect::device::{Bundle, CodeObject, CodeTarget};
use gfxforge_target::Target;

use super::gpu::{Device, Modes, built_for, choose};
use super::hollow;
use crate::install::Unit;

#[derive(Default)]
pub(super) struct Service<'a> {
    /// The modes that every bundle serves.
    pub(super) modes: Modes,
    /// How many bundles there are, and how many of them serve no default mode.
    pub(super) bundles: usize,
    pub(super) lacking_bundles: usize,
    pub(super) missing_kernels: BTreeSet<&'a str>,
    /// Whether the host code registers kernels, and the code for the default mode has none of them.
    pub(super) has_no_kernel: bool,
    /// Why some code that the device may need was not read.
    pub(super) doubt: Option<String>,
    pub(super) needs_compiling: bool,
    /// The registered kernels that do nothing here, and do work on another GPU.
    pub(super) hollow_kernels: BTreeSet<&'a str>,
    /// The objects that the runtime would take.
    pub(super) loaded: Vec<(&'a Bundle, &'a CodeObject)>,
}

impl<'a> Service<'a> {
    pub(super) fn of(units: &'a [Unit], device: &Device) -> Self {
        let mut service = Self { modes: device.all_modes(), ..Self::default() };
        // A library for two vendors has separate bundles for each.
        let is_of_vendor = |unit: &Unit, same: bool| {
            let vendors = unit
                .bundle
                .objects
                .iter()
                .map(|object| built_for(&object.target).map_or("rocm", Target::backend));
            vendors.take(1).any(|vendor| (vendor == device.target.backend()) == same)
        };
        let has_own_vendor = units.iter().any(|unit| is_of_vendor(unit, true));
        let (mut registered, mut present) = (0, 0);
        for unit in units.iter().filter(|unit| {
            unit.bundle.problem.is_none() && !(has_own_vendor && is_of_vendor(unit, false))
        }) {
            let mut served = 0;
            for (bit, &mode) in device.modes.iter().enumerate() {
                let Some(object) = choose(&unit.bundle, mode) else { continue };
                served |= 1 << bit;
                service.take(unit, object);
                if device.default_modes() >> bit & 1 == 1 {
                    registered += unit.registered;
                    present += unit.registered - object.lacks.len();
                }
                // What the flags of an unknown format say of features is not to be relied on.
                if matches!(object.problem, Some(Problem::Unsupported(_))) {
                    served = device.all_modes();
                }
            }
            if served & device.default_modes() == 0
                && let Some(doubt) =
                    unit.bundle.objects.iter().find_map(|object| might_run(object, device))
            {
                (service.doubt, served) = (Some(doubt), device.all_modes());
            }
            service.bundles += 1;
            service.lacking_bundles += usize::from(served & device.default_modes() == 0);
            service.modes &= served;
        }
        service.has_no_kernel = registered > 0 && present == 0 && service.lacking_bundles == 0;
        service
    }

    fn take(&mut self, unit: &'a Unit, object: &'a CodeObject) {
        if self.loaded.last().is_some_and(|(_, last)| std::ptr::eq(*last, object)) {
            return;
        }
        let name = |at: &u32| unit.names.get(at).map(String::as_str);
        self.missing_kernels.extend(object.lacks.iter().filter_map(name));
        self.hollow_kernels.extend(hollow::forgotten(&unit.bundle, object).iter().filter_map(name));
        self.needs_compiling |= matches!(object.target, CodeTarget::Ptx(_));
        self.loaded.push((&unit.bundle, object));
        if let Some(Problem::Unsupported(why)) = &object.problem {
            self.doubt = Some(why.clone());
        }
    }
}

/// Portable code, or a family from after this program was written.
pub(crate) fn might_run(object: &CodeObject, device: &Device) -> Option<String> {
    let (CodeTarget::Other(name), Target::Amd(_)) = (&object.target, device.target) else {
        return None;
    };
    let is_one_other_gpu = name.starts_with("gfx") && !name.contains("generic");
    (!is_one_other_gpu).then(|| {
        object
            .problem
            .as_ref()
            .map_or_else(|| format!("target {name} is not known"), ToString::to_string)
    })
}
