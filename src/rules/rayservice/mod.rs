//! Rules for a RayService.

mod names;
