//! Which code an error of binding gets.

use ashpipe::layout::DescriptorWrites;
use ashpipe::{Bind, Binder, Device, Error, ErrorCode, Overrides};
use devicekit::{Result, Test, test};

use super::{buffer, dispatch, refused, saxpy};
use crate::support::{ALIGNED, compute, compute_with};

pub(crate) fn tests() -> Vec<Test> {
    vec![test!(bindings_share_their_codes_with_commands), test!(your_own_error_is_left_as_it_is)]
}

fn bindings_share_their_codes_with_commands(device: &Device) -> Result {
    let code = |outcome: ashpipe::Result| outcome.unwrap_err().code();
    let terms = buffer(device, "terms", ALIGNED)?;
    let pipeline = compute_with(device, "uniforms.comp", Overrides::new().dynamic("terms"))?;
    for (element, bytes, expected) in [
        (0, 0..ALIGNED + 1, ErrorCode::OutOfRange),
        (2, 0..16, ErrorCode::OutOfRange),
        (0, 1..17, ErrorCode::Misaligned),
    ] {
        let range = terms.range(bytes);
        let outcome =
            dispatch(device, &pipeline, |call| call.bind_element("terms", element, range));
        assert_eq!(code(outcome), expected);
    }
    for (resource, bytes, expected) in [
        ("terms", 1, ErrorCode::Misaligned),
        ("terms", 256, ErrorCode::OutOfRange),
        ("result", 0, ErrorCode::InvalidArgument),
    ] {
        let outcome = dispatch(device, &pipeline, |call| {
            let call = call.bind("result", &terms).bind("terms", [terms.range(..16); 2]);
            call.offset(resource, bytes)
        });
        assert_eq!(code(outcome), expected);
    }

    let add = compute(device, "add.comp")?;
    let set = device.descriptor_set(add.layout(), 0).bind("sum", &terms).build()?;
    assert_eq!(code(dispatch(device, &pipeline, |call| call.set(&set))), ErrorCode::WrongSet);
    let writes = DescriptorWrites::<()>::new(pipeline.layout());
    assert_eq!(Error::from(writes.check_complete(3).unwrap_err()).code(), ErrorCode::WrongSet);

    let other = Device::new()?;
    let foreign = other.descriptor_set(compute(&other, "add.comp")?.layout(), 0);
    let foreign = foreign.bind("sum", other.buffer(16)?).build()?;
    assert_eq!(
        code(dispatch(device, &pipeline, |call| call.set(&foreign))),
        ErrorCode::WrongDevice
    );
    Ok(())
}

fn your_own_error_is_left_as_it_is(device: &Device) -> Result {
    struct Unloaded;
    impl Bind for Unloaded {
        fn bind(&self, _: Binder<'_>) -> ashpipe::Result {
            Err(Error::Usage("not loaded".into()))
        }
    }
    let outcome = dispatch(device, &saxpy(device)?, |call| call.bind("x", Unloaded));
    refused(outcome, "Usage", ErrorCode::Usage, "not loaded");
    Ok(())
}
