//! The two metrics, as the bert-score package and BARTScore's authors compute them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use candle_core::{D, DType, Device, Module, Tensor};
use candle_nn::VarBuilder;
use serde_json::Value;
use tokenizers::{Tokenizer, TruncationParams};

use super::transformer::{Attention, FeedForward, Shape, norm};
use crate::base::error::InputError;
use crate::base::stats::mean;
use crate::data::net::{Net, under};

/// The layer that bert-score reads from the multilingual BERT.
const BERT_LAYERS: usize = 9;
/// In order of preference: the first is the name of BARTScore's own fine-tuned weights.
const WEIGHTS: [&str; 3] = ["bart_score.pth", "model.safetensors", "pytorch_model.bin"];

type Metric = fn(&Checkpoint, &[(String, String)]) -> Result<Vec<f64>>;

pub fn score(
    net: &Net,
    [bert, bart]: &[String; 2],
    pairs: &[(String, String)],
) -> Result<[f64; 2], InputError> {
    let with = |name: &str, metric: Metric| {
        let scores = fetch(net, name).and_then(|folder| metric(&Checkpoint::load(&folder)?, pairs));
        scores.map(|scores| mean(&scores).unwrap_or(0.0)).map_err(|error| {
            InputError(format!(
                "the checkpoint {name} cannot be used: {error:#}. Name a folder that holds it, or pass --no-neural"
            ))
        })
    };
    Ok([with(bert, bert_scores)?, with(bart, bart_scores)?])
}

fn fetch(net: &Net, name: &str) -> Result<PathBuf> {
    if Path::new(name).is_dir() {
        return Ok(name.into());
    }
    let (service, folder) = (
        crate::benchmarks::finben::hub::service(net)?,
        net.env
            .cache_dir()
            .join("models")
            .join(crate::base::text::slug(name)),
    );
    for file in ["config.json", "tokenizer.json", WEIGHTS[1]]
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
        let tensors = if file.ends_with(WEIGHTS[1]) {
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

fn bert_scores(model: &Checkpoint, pairs: &[(String, String)]) -> Result<Vec<f64>> {
    let shape = Shape {
        heads: model.number("num_attention_heads")?,
        epsilon: model.config["layer_norm_eps"].as_f64().unwrap_or(1e-12),
    };
    let table = |name: &str| {
        model
            .weights
            .get_unchecked(&format!("embeddings.{name}_embeddings.weight"))
    };
    let (words, positions, kinds, first) = (
        table("word")?,
        table("position")?,
        table("token_type")?,
        norm(&model.weights, "embeddings.LayerNorm", shape)?,
    );
    let layer = |index| {
        let weights = model.weights.pp(format!("encoder.layer.{index}"));
        let names = [
            "self.query",
            "self.key",
            "self.value",
            "output.dense",
            "output.LayerNorm",
        ]
        .map(|name| format!("attention.{name}"));
        Ok((
            Attention::load(&weights, names, shape)?,
            FeedForward::load(
                &weights,
                ["intermediate.dense", "output.dense", "output.LayerNorm"],
                shape,
            )?,
        ))
    };
    let layers = (0..BERT_LAYERS.min(model.number("num_hidden_layers")?))
        .map(layer)
        .collect::<Result<Vec<_>>>()?;
    let embed = |text: &str| -> Result<Tensor> {
        let ids = model.ids(text.trim())?;
        let states = first.forward(
            &(rows(&words, &ids)? + positions.narrow(0, 0, ids.len())?)?
                .broadcast_add(&kinds.get(0)?)?,
        )?;
        let states = layers
            .iter()
            .try_fold(states, |states, (attention, feed)| {
                feed.apply(&attention.apply(&states, &states, None)?)
            })?;
        Ok(states.broadcast_div(&states.sqr()?.sum_keepdim(1)?.sqrt()?)?)
    };
    let f1 = |(gold, predicted): &(String, String)| {
        let cosines = embed(predicted)?.matmul(&embed(gold)?.t()?)?;
        // The first and last tokens are markers: they can be matched, but do not count themselves.
        let matched = |axis: usize| {
            cosines.max(axis)?.to_vec1::<f32>().map(|best| {
                mean(
                    &best[1..best.len() - 1]
                        .iter()
                        .copied()
                        .map(f64::from)
                        .collect::<Vec<_>>(),
                )
            })
        };
        Ok(matched(1)?
            .zip(matched(0)?)
            .map_or(0.0, |(precision, recall)| {
                2.0 * precision * recall / (precision + recall)
            }))
    };
    pairs.iter().map(f1).collect()
}

/// The mean log-probability of each gold summary's tokens, given the predicted one.
fn bart_scores(model: &Checkpoint, pairs: &[(String, String)]) -> Result<Vec<f64>> {
    let (weights, shape) = (
        &model.weights,
        Shape {
            heads: model.number("encoder_attention_heads")?,
            epsilon: 1e-5,
        },
    );
    let words = ["shared", "decoder.embed_tokens", "encoder.embed_tokens"]
        .iter()
        .find_map(|name| weights.get_unchecked(&format!("{name}.weight")).ok())
        .context("it is not a BART model")?;
    let scale = if model.config["scale_embedding"] == true {
        (words.dim(1)? as f64).sqrt()
    } else {
        1.0
    };
    let embed = |side: &str, ids: &[u32]| -> Result<Tensor> {
        // BART's table of positions starts at its third row.
        let positions = weights
            .get_unchecked(&format!("{side}.embed_positions.weight"))?
            .narrow(0, 2, ids.len())?;
        Ok(
            norm(weights, &format!("{side}.layernorm_embedding"), shape)?
                .forward(&((rows(&words, ids)? * scale)? + positions)?)?,
        )
    };
    let attention = |layer: &VarBuilder, name: &str| {
        Attention::load(
            layer,
            [".q_proj", ".k_proj", ".v_proj", ".out_proj", "_layer_norm"]
                .map(|part| format!("{name}{part}")),
            shape,
        )
    };
    let feed =
        |layer: &VarBuilder| FeedForward::load(layer, ["fc1", "fc2", "final_layer_norm"], shape);
    let layers = |side: &str| {
        model.number(&format!("{side}_layers")).map(|count| {
            (0..count)
                .map(|index| weights.pp(format!("{side}.layers.{index}")))
                .collect::<Vec<_>>()
        })
    };
    let score = |(gold, predicted): &(String, String)| {
        let (mut source, target) = (embed("encoder", &model.ids(predicted)?)?, model.ids(gold)?);
        for layer in layers("encoder")? {
            source = feed(&layer)?
                .apply(&attention(&layer, "self_attn")?.apply(&source, &source, None)?)?;
        }
        let length = target.len();
        let mut states = embed(
            "decoder",
            &[
                &[model.number("decoder_start_token_id")? as u32],
                &target[..length - 1],
            ]
            .concat(),
        )?;
        let later = Tensor::from_iter(
            (0..length * length).map(|at| {
                if at % length > at / length {
                    f32::NEG_INFINITY
                } else {
                    0.0
                }
            }),
            &Device::Cpu,
        )?
        .reshape((length, length))?;
        for layer in layers("decoder")? {
            states = attention(&layer, "self_attn")?.apply(&states, &states, Some(&later))?;
            states = feed(&layer)?
                .apply(&attention(&layer, "encoder_attn")?.apply(&states, &source, None)?)?;
        }
        let logits = states.matmul(&words.t()?)?;
        let logits = weights
            .get_unchecked("final_logits_bias")
            .map_or(Ok(logits.clone()), |bias| logits.broadcast_add(&bias))?;
        let own = candle_nn::ops::log_softmax(&logits, D::Minus1)?
            .gather(&Tensor::new(target, &Device::Cpu)?.unsqueeze(1)?, 1)?;
        Ok(f64::from(own.mean_all()?.to_scalar::<f32>()?))
    };
    pairs.iter().map(score).collect()
}
