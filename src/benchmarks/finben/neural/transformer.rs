//! The layers that BERT and BART share: attention and a feed-forward step, each followed by a
//! normalisation.

use candle_core::{D, Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder};

/// What a model's `config.json` says about its layers.
#[derive(Clone, Copy)]
pub struct Shape {
    pub heads: usize,
    pub epsilon: f64,
}

fn linear(weights: &VarBuilder, name: &str) -> Result<Linear> {
    Ok(Linear::new(
        weights.get_unchecked(&format!("{name}.weight"))?,
        Some(weights.get_unchecked(&format!("{name}.bias"))?),
    ))
}

/// Older checkpoints call the two parts gamma and beta.
pub fn norm(weights: &VarBuilder, name: &str, shape: Shape) -> Result<LayerNorm> {
    let part = |new: &str, old: &str| {
        weights
            .get_unchecked(&format!("{name}.{new}"))
            .or_else(|_| weights.get_unchecked(&format!("{name}.{old}")))
    };
    Ok(LayerNorm::new(
        part("weight", "gamma")?,
        part("bias", "beta")?,
        shape.epsilon,
    ))
}

pub struct Attention {
    projections: [Linear; 4],
    norm: LayerNorm,
    heads: usize,
}

impl Attention {
    /// `names` are those of the query, key, value and output projections, and of the normalisation.
    pub fn load(weights: &VarBuilder, names: [impl AsRef<str>; 5], shape: Shape) -> Result<Self> {
        let at = |index: usize| linear(weights, names[index].as_ref());
        Ok(Self {
            projections: [at(0)?, at(1)?, at(2)?, at(3)?],
            norm: norm(weights, names[4].as_ref(), shape)?,
            heads: shape.heads,
        })
    }

    /// `states` attends to `over`. Both have a row for each token.
    pub fn apply(&self, states: &Tensor, over: &Tensor, mask: Option<&Tensor>) -> Result<Tensor> {
        let [query, key, value, output] = &self.projections;
        let (length, width) = states.dims2()?;
        let by_head = |rows: Tensor| {
            rows.reshape(((), self.heads, width / self.heads))?
                .transpose(0, 1)?
                .contiguous()
        };
        let queries = by_head(query.forward(states)?)?;
        let keys = by_head(key.forward(over)?)?;
        let mut scores = (queries.matmul(&keys.t()?)? / ((width / self.heads) as f64).sqrt())?;
        if let Some(mask) = mask {
            scores = scores.broadcast_add(mask)?;
        }
        let weights = candle_nn::ops::softmax(&scores, D::Minus1)?;
        let mixed = weights
            .matmul(&by_head(value.forward(over)?)?)?
            .transpose(0, 1)?
            .reshape((length, width))?;
        self.norm.forward(&(output.forward(&mixed)? + states)?)
    }
}

pub struct FeedForward {
    widen: Linear,
    narrow: Linear,
    norm: LayerNorm,
}

impl FeedForward {
    pub fn load(
        weights: &VarBuilder,
        [widen, narrow, last]: [&str; 3],
        shape: Shape,
    ) -> Result<Self> {
        Ok(Self {
            widen: linear(weights, widen)?,
            narrow: linear(weights, narrow)?,
            norm: norm(weights, last, shape)?,
        })
    }

    pub fn apply(&self, states: &Tensor) -> Result<Tensor> {
        let wide = self.widen.forward(states)?.gelu_erf()?;
        self.norm.forward(&(self.narrow.forward(&wide)? + states)?)
    }
}
