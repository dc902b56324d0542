//! Floats of 8 bits.

/// An encoding with a sign, then an exponent, then `mantissa_bits`.
pub(crate) struct Minifloat {
    mantissa_bits: u32,
    /// The bits of the largest finite value. All that follow, up to the sign, are NaNs or infinity.
    largest: u8,
    has_infinity: bool,
}

pub(crate) const E4M3: Minifloat =
    Minifloat { mantissa_bits: 3, largest: 0x7e, has_infinity: false };
pub(crate) const E5M2: Minifloat =
    Minifloat { mantissa_bits: 2, largest: 0x7b, has_infinity: true };

const SIGN: u8 = 0x80;
const NAN: u8 = 0x7f;

impl Minifloat {
    pub(crate) fn decode(&self, bits: u8) -> f64 {
        let unsigned = bits & !SIGN;
        let magnitude = if unsigned <= self.largest {
            self.magnitude(unsigned)
        } else if self.has_infinity && unsigned == self.largest + 1 {
            f64::INFINITY
        } else {
            f64::NAN
        };
        if bits & SIGN == 0 { magnitude } else { -magnitude }
    }

    /// The nearest value, with ties to even. What is too large becomes infinity, or else a NaN.
    pub(crate) fn encode(&self, value: f64) -> u8 {
        if value.is_nan() {
            return NAN;
        }
        // Magnitudes ascend with their bits, so this stops at the first that is near enough.
        let mut bits = 0;
        while bits <= self.largest {
            let halfway = self.magnitude(bits).midpoint(self.magnitude(bits + 1));
            if value.abs() < halfway || (value.abs() == halfway && bits % 2 == 0) {
                break;
            }
            bits += 1;
        }
        if value.is_sign_negative() { bits | SIGN } else { bits }
    }

    /// What `unsigned` would stand for if there were no NaN or infinity.
    fn magnitude(&self, unsigned: u8) -> f64 {
        let bias = (1 << (6 - self.mantissa_bits)) - 1;
        let exponent = i32::from(unsigned >> self.mantissa_bits);
        let steps = f64::from(1 << self.mantissa_bits);
        let fraction = f64::from(unsigned) % steps / steps;
        // The lowest exponent has no leading 1, and the scale of the next.
        if exponent == 0 {
            return fraction * 2f64.powi(1 - bias);
        }
        (1.0 + fraction) * 2f64.powi(exponent - bias)
    }
}

#[test]
fn every_value_survives_a_round_trip() {
    for (encoding, largest, least) in
        [(E4M3, 448.0, 2f64.powi(-9)), (E5M2, 57344.0, 2f64.powi(-16))]
    {
        assert_eq!(encoding.decode(encoding.largest), largest);
        assert_eq!(encoding.decode(1), least);
        for bits in (0..=u8::MAX).filter(|&bits| !encoding.decode(bits).is_nan()) {
            assert_eq!(encoding.encode(encoding.decode(bits)), bits);
        }
    }
}

#[test]
fn ties_go_to_even_and_overflow_is_not_finite() {
    let rounded = |encoding: Minifloat, value| encoding.decode(encoding.encode(value));
    assert_eq!([17.0, 19.0, 464.0].map(|value| rounded(E4M3, value)), [16.0, 20.0, 448.0]);
    assert!(rounded(E4M3, 465.0).is_nan());
    assert_eq!(rounded(E5M2, -61440.0), f64::NEG_INFINITY);
}
