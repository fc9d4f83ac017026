//! Prices for a model that knows its usage and not its cost.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Model, Request};
use crate::base::chat::Reply;
use crate::base::config::Price;
use crate::base::error::Fault;

/// `model`, with `price` applied to each reply that states no cost of its own.
pub fn priced(model: Arc<dyn Model>, price: Option<Price>) -> Arc<dyn Model> {
    match price {
        Some(price) => Arc::new(Priced { model, price }),
        None => model,
    }
}

struct Priced {
    model: Arc<dyn Model>,
    price: Price,
}

#[async_trait]
impl Model for Priced {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let mut reply = self.model.complete(request).await?;
        if reply.cost_usd.is_none() {
            reply.cost_usd = reply.usage.map(|usage| self.price.cost(usage));
        }
        Ok(reply)
    }
}
