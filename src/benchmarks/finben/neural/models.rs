//! The two metrics, as the bert-score package and BARTScore's authors compute them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::{D, DType, Device, Module, Tensor};
use candle_nn::{LayerNorm, VarBuilder};
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::transformer::{Attention, FeedForward, Shape, norm};
use crate::base::error::InputError;
use crate::base::stats::mean;
use crate::base::text::slug;
use crate::benchmarks::finben::hub;
use crate::benchmarks::finben::scoring::SummaryPair;
use crate::data::net::{Net, under};

/// The layer that bert-score reads from the multilingual BERT.
const BERT_LAYERS: usize = 9;
const SAFETENSORS: &str = "model.safetensors";
/// In order of preference: the first is the name of BARTScore's own fine-tuned weights.
const WEIGHTS: [&str; 3] = ["bart_score.pth", SAFETENSORS, "pytorch_model.bin"];

type Metric = fn(&Checkpoint, &[SummaryPair]) -> Result<Vec<f64>>;

pub fn score(
    net: &Net,
    [bert, bart]: &[String; 2],
    pairs: &[SummaryPair],
) -> Result<[f64; 2], InputError> {
    let with = |name: &str, metric: Metric| {
        let scores = fetch(net, name).and_then(|folder| metric(&Checkpoint::load(&folder)?, pairs));
        let scores = scores.map_err(|error| {
            InputError(format!(
                "the checkpoint {name} cannot be used: {error:#}. Name a folder that holds it, or \
                 pass --no-neural"
            ))
        });
        scores.map(|scores| mean(&scores).unwrap_or(0.0))
    };
    Ok([with(bert, bert_scores)?, with(bart, bart_scores)?])
}

fn fetch(net: &Net, name: &str) -> Result<PathBuf> {
    if Path::new(name).is_dir() {
        return Ok(name.into());
    }
    let service = hub::service(net)?;
    let folder = net.env.cache_dir().join("models").join(slug(name));
    for file in ["config.json", "tokenizer.json", SAFETENSORS]
        .into_iter()
        .filter(|file| !folder.join(file).exists())
    {
        tracing::warn!("downloading {file} of {name}, once");
        let url = under(&service.base, &format!("{name}/resolve/main/{file}"));
        tokio::task::block_in_place(|| {
            tokio::runtime::Handle::current().block_on(net.save(&service, &url, &folder.join(file)))
        })?;
    }
    Ok(folder)
}

struct Checkpoint {
    config: Value,
    tokenizer: Tokenizer,
    weights: VarBuilder<'static>,
}

impl Checkpoint {
    fn load(folder: &Path) -> Result<Self> {
        let config: Value = serde_json::from_slice(
            &std::fs::read(folder.join("config.json")).context("config.json")?,
        )?;
        let mut tokenizer = Tokenizer::from_file(folder.join("tokenizer.json"))
            .map_err(anyhow::Error::msg)
            .context("tokenizer.json")?;
        let max_length = config["max_position_embeddings"]
            .as_u64()
            .context("config.json lacks max_position_embeddings")?
            as usize;
        tokenizer
            .with_padding(None)
            .with_truncation(Some(TruncationParams {
                max_length,
                ..Default::default()
            }))
            .map_err(anyhow::Error::msg)?;
        let file = WEIGHTS
            .iter()
            .map(|name| folder.join(name))
            .find(|file| file.exists())
            .with_context(|| format!("it has none of {}", WEIGHTS.join(", ")))?;
        let tensors = if file.ends_with(SAFETENSORS) {
            candle_core::safetensors::load(file, &Device::Cpu)?
        } else {
            candle_core::pickle::read_all(file)?.into_iter().collect()
        };
        // Checkpoints differ in whether their names start with the name of the whole model.
        let bare = tensors.into_iter().map(|(name, tensor)| {
            (
                name.trim_start_matches("bert.")
                    .trim_start_matches("model.")
                    .to_owned(),
                tensor,
            )
        });
        Ok(Self {
            config,
            tokenizer,
            weights: VarBuilder::from_tensors(bare.collect(), DType::F32, &Device::Cpu),
        })
    }

    fn number(&self, name: &str) -> Result<usize> {
        Ok(self.config[name]
            .as_u64()
            .with_context(|| format!("config.json lacks {name}"))? as usize)
    }

    fn ids(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode(text, true)
            .map_err(anyhow::Error::msg)?
            .get_ids()
            .to_vec())
    }
}

fn rows(table: &Tensor, ids: &[u32]) -> Result<Tensor> {
    Ok(table.index_select(&Tensor::new(ids, &Device::Cpu)?, 0)?)
}

fn bert_scores(checkpoint: &Checkpoint, pairs: &[SummaryPair]) -> Result<Vec<f64>> {
    let bert = Bert::load(checkpoint)?;
    pairs
        .iter()
        .map(|(gold, predicted)| bert.f1(gold, predicted))
        .collect()
}

struct Bert<'a> {
    checkpoint: &'a Checkpoint,
    words: Tensor,
    positions: Tensor,
    token_types: Tensor,
    norm: LayerNorm,
    layers: Vec<BertLayer>,
}

struct BertLayer {
    attention: Attention,
    feed_forward: FeedForward,
}

impl BertLayer {
    fn load(weights: &VarBuilder, shape: Shape) -> Result<Self> {
        let attention = [
            "self.query",
            "self.key",
            "self.value",
            "output.dense",
            "output.LayerNorm",
        ]
        .map(|name| format!("attention.{name}"));
        let feed_forward = ["intermediate.dense", "output.dense", "output.LayerNorm"];
        Ok(Self {
            attention: Attention::load(weights, attention, shape)?,
            feed_forward: FeedForward::load(weights, feed_forward, shape)?,
        })
    }
}

impl<'a> Bert<'a> {
    fn load(checkpoint: &'a Checkpoint) -> Result<Self> {
        let weights = &checkpoint.weights;
        let shape = Shape {
            heads: checkpoint.number("num_attention_heads")?,
            epsilon: checkpoint.config["layer_norm_eps"]
                .as_f64()
                .unwrap_or(1e-12),
        };
        let table =
            |name: &str| weights.get_unchecked(&format!("embeddings.{name}_embeddings.weight"));
        let mut bert = Self {
            checkpoint,
            words: table("word")?,
            positions: table("position")?,
            token_types: table("token_type")?,
            norm: norm(weights, "embeddings.LayerNorm", shape)?,
            layers: Vec::new(),
        };
        for index in 0..BERT_LAYERS.min(checkpoint.number("num_hidden_layers")?) {
            let layer = weights.pp(format!("encoder.layer.{index}"));
            bert.layers.push(BertLayer::load(&layer, shape)?);
        }
        Ok(bert)
    }

    /// A row of unit length for each token.
    fn embed(&self, text: &str) -> Result<Tensor> {
        let ids = self.checkpoint.ids(text.trim())?;
        let inputs = (rows(&self.words, &ids)? + self.positions.narrow(0, 0, ids.len())?)?;
        let inputs = inputs.broadcast_add(&self.token_types.get(0)?)?;
        let mut states = self.norm.forward(&inputs)?;
        for layer in &self.layers {
            states = layer.attention.apply(&states, &states, None)?;
            states = layer.feed_forward.apply(&states)?;
        }
        Ok(states.broadcast_div(&states.sqr()?.sum_keepdim(1)?.sqrt()?)?)
    }

    fn f1(&self, gold: &str, predicted: &str) -> Result<f64> {
        let cosines = self.embed(predicted)?.matmul(&self.embed(gold)?.t()?)?;
        let precision = mean_best_match(&cosines, 1)?;
        let recall = mean_best_match(&cosines, 0)?;
        Ok(match (precision, recall) {
            (Some(precision), Some(recall)) => 2.0 * precision * recall / (precision + recall),
            _ => 0.0,
        })
    }
}

/// The first and last tokens are markers: they can be matched, but do not count themselves.
fn mean_best_match(cosines: &Tensor, axis: usize) -> Result<Option<f64>> {
    let best = cosines.max(axis)?.to_vec1::<f32>()?;
    let inner: Vec<f64> = best[1..best.len() - 1]
        .iter()
        .copied()
        .map(f64::from)
        .collect();
    Ok(mean(&inner))
}

fn bart_scores(checkpoint: &Checkpoint, pairs: &[SummaryPair]) -> Result<Vec<f64>> {
    let bart = Bart::load(checkpoint)?;
    pairs
        .iter()
        .map(|(gold, predicted)| bart.score(gold, predicted))
        .collect()
}

struct Bart<'a> {
    checkpoint: &'a Checkpoint,
    shape: Shape,
    words: Tensor,
    /// What a word's embedding is multiplied by.
    scale: f64,
}

impl<'a> Bart<'a> {
    fn load(checkpoint: &'a Checkpoint) -> Result<Self> {
        let weights = &checkpoint.weights;
        let shape = Shape {
            heads: checkpoint.number("encoder_attention_heads")?,
            epsilon: 1e-5,
        };
        let words = ["shared", "decoder.embed_tokens", "encoder.embed_tokens"]
            .iter()
            .find_map(|name| weights.get_unchecked(&format!("{name}.weight")).ok())
            .context("it is not a BART model")?;
        let scale = if checkpoint.config["scale_embedding"] == true {
            (words.dim(1)? as f64).sqrt()
        } else {
            1.0
        };
        Ok(Self {
            checkpoint,
            shape,
            words,
            scale,
        })
    }

    /// The mean log-probability of the gold summary's tokens, given the predicted one.
    fn score(&self, gold: &str, predicted: &str) -> Result<f64> {
        let source = self.encode(&self.checkpoint.ids(predicted)?)?;
        let target = self.checkpoint.ids(gold)?;
        let mut logits = self.decode(&source, &target)?.matmul(&self.words.t()?)?;
        if let Ok(bias) = self.checkpoint.weights.get_unchecked("final_logits_bias") {
            logits = logits.broadcast_add(&bias)?;
        }
        let of_target = candle_nn::ops::log_softmax(&logits, D::Minus1)?
            .gather(&Tensor::new(target, &Device::Cpu)?.unsqueeze(1)?, 1)?;
        Ok(f64::from(of_target.mean_all()?.to_scalar::<f32>()?))
    }

    fn encode(&self, ids: &[u32]) -> Result<Tensor> {
        let mut states = self.embed("encoder", ids)?;
        for layer in self.layers("encoder")? {
            states = self
                .attention(&layer, "self_attn")?
                .apply(&states, &states, None)?;
            states = self.feed_forward(&layer)?.apply(&states)?;
        }
        Ok(states)
    }

    /// For each token of `target`, the state that predicts it from those before it.
    fn decode(&self, source: &Tensor, target: &[u32]) -> Result<Tensor> {
        let mut ids = vec![self.checkpoint.number("decoder_start_token_id")? as u32];
        ids.extend_from_slice(&target[..target.len() - 1]);
        let mut states = self.embed("decoder", &ids)?;
        let mask = causal_mask(target.len())?;
        for layer in self.layers("decoder")? {
            states = self
                .attention(&layer, "self_attn")?
                .apply(&states, &states, Some(&mask))?;
            states = self
                .attention(&layer, "encoder_attn")?
                .apply(&states, source, None)?;
            states = self.feed_forward(&layer)?.apply(&states)?;
        }
        Ok(states)
    }

    fn embed(&self, side: &str, ids: &[u32]) -> Result<Tensor> {
        let weights = &self.checkpoint.weights;
        // BART's table of positions starts at its third row.
        let positions = weights
            .get_unchecked(&format!("{side}.embed_positions.weight"))?
            .narrow(0, 2, ids.len())?;
        let layer_norm = norm(weights, &format!("{side}.layernorm_embedding"), self.shape)?;
        let inputs = ((rows(&self.words, ids)? * self.scale)? + positions)?;
        Ok(layer_norm.forward(&inputs)?)
    }

    fn layers(&self, side: &str) -> Result<Vec<VarBuilder<'static>>> {
        let count = self.checkpoint.number(&format!("{side}_layers"))?;
        let weights = &self.checkpoint.weights;
        Ok((0..count)
            .map(|index| weights.pp(format!("{side}.layers.{index}")))
            .collect())
    }

    fn attention(&self, layer: &VarBuilder, name: &str) -> Result<Attention> {
        let names = [".q_proj", ".k_proj", ".v_proj", ".out_proj", "_layer_norm"]
            .map(|part| format!("{name}{part}"));
        Ok(Attention::load(layer, names, self.shape)?)
    }

    fn feed_forward(&self, layer: &VarBuilder) -> Result<FeedForward> {
        let names = ["fc1", "fc2", "final_layer_norm"];
        Ok(FeedForward::load(layer, names, self.shape)?)
    }
}

/// Keeps each token from attending to later ones.
fn causal_mask(length: usize) -> Result<Tensor> {
    let cells = (0..length * length).map(|cell| {
        if cell % length > cell / length {
            f32::NEG_INFINITY
        } else {
            0.0
        }
    });
    Ok(Tensor::from_iter(cells, &Device::Cpu)?.reshape((length, length))?)
}
