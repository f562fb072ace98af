//! The asset loader that takes the place of Bevy's for scene files.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoadError, AssetLoadFailedEvent, AssetLoader, LoadContext};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::relationship::RelationshipTarget;
use bevy::ecs::world::DeferredWorld;
use bevy::log::tracing::subscriber::{NoSubscriber, with_default};
use bevy::prelude::*;
use bevy::world_serialization::{DynamicEntity, DynamicWorld};

use super::SceneFileError;
use super::decode::{Decoded, Decoder};
use super::document::{Document, Source};

/// What was wrong with each file when the asset server last read it, by asset path.
#[derive(Resource, Clone, Default)]
pub(crate) struct SceneProblems(Arc<Mutex<BTreeMap<String, String>>>);

impl SceneProblems {
    pub fn lock(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn attach(app: &mut App) {
    app.register_type::<Name>()
        .register_type::<Transform>()
        .register_type::<Disabled>()
        .register_type::<ChildOf>()
        .register_type::<Children>()
        .register_type::<PendingSource>();
    let world = app.world();
    if world.contains_resource::<SceneProblems>()
        || !world.contains_resource::<Assets<DynamicWorld>>()
    {
        return;
    }
    let problems = SceneProblems::default();
    let registry = world.resource::<AppTypeRegistry>().clone();
    let loader = SceneLoader { registry, problems: problems.clone() };
    // Bevy uses the last loader for an extension, and would warn at every start that there are two.
    with_default(NoSubscriber::new(), || app.register_asset_loader(loader));
    app.insert_resource(problems).add_systems(Last, record_unread_files);
}

#[derive(TypePath)]
struct SceneLoader {
    registry: AppTypeRegistry,
    problems: SceneProblems,
}

impl AssetLoader for SceneLoader {
    type Asset = DynamicWorld;
    type Settings = ();
    type Error = SceneFileError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<DynamicWorld, SceneFileError> {
        let (name, path) = (context.path().to_string(), context.path().path().to_owned());
        let mut bytes = Vec::new();
        let scene = (reader.read_to_end(&mut bytes).await)
            .map_err(|error| SceneFileError::new(&path, None, error))
            .and_then(|_| Document::parse(&path, &bytes))
            .and_then(|document| Decoder::new(&self.registry.read(), context).scene(document));

        let mut problems = self.problems.lock();
        match &scene {
            Err(error) => problems.insert(name, error.to_string()),
            Ok(Decoded { warnings, .. }) if !warnings.is_empty() => {
                let problem = format!("{name}: {}", warnings.join(" "));
                warn!("{problem}");
                problems.insert(name, problem)
            }
            Ok(_) => problems.remove(&name),
        };
        scene.map(into_asset)
    }

    fn extensions(&self) -> &[&str] {
        &["scn", "scn.ron"]
    }
}

fn into_asset(scene: Decoded) -> DynamicWorld {
    let Decoded { document, resources, components, hierarchy, .. } = scene;
    let id = |index: usize| document.entities[index].id;
    let entities = components.into_iter().enumerate().map(|(index, mut components)| {
        // Bevy spawns a scene without relationship hooks, so both sides of a link are needed.
        if let Some(parent) = hierarchy.parents[index] {
            components.push(Box::new(ChildOf(id(parent))));
        }
        let children: Vec<_> = hierarchy.children[index].iter().copied().map(id).collect();
        if !children.is_empty() {
            components.push(Box::new(Children::from_collection_risky(children)));
        }
        if cfg!(feature = "inspector") {
            components.push(Box::new(PendingSource(Source::new(&document, index))));
        }
        DynamicEntity { entity: id(index), components }
    });
    DynamicWorld { resources, entities: entities.collect() }
}

/// Carries a [`Source`] through Bevy's spawner, which needs reflection. `Source` has none, so that
/// it stays out of the scenes that a game saves by itself.
#[derive(Component, Reflect, Clone)]
#[reflect(opaque, Component, Clone)]
#[component(on_insert = unpack_source)]
struct PendingSource(Source);

fn unpack_source(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(|mut entity: EntityWorldMut| {
        if let Some(PendingSource(source)) = entity.take() {
            entity.insert(source);
        }
    });
}

/// A file that is missing never reaches the loader.
fn record_unread_files(
    mut failures: MessageReader<AssetLoadFailedEvent<DynamicWorld>>,
    problems: Res<SceneProblems>,
) {
    for failure in failures.read() {
        if !matches!(failure.error, AssetLoadError::AssetLoaderError(_)) {
            problems.lock().insert(failure.path.to_string(), failure.error.to_string());
        }
    }
}
