//! Flat colour in a shape that changes every frame.

use bevy::{
    asset::{AssetEventSystems, RenderAssetUsages},
    camera::visibility::NoFrustumCulling,
    mesh::PrimitiveTopology,
    prelude::*,
};

pub fn plugin(app: &mut App) {
    app.add_systems(PostUpdate, (add_meshes, update_meshes).chain().before(AssetEventSystems));
}

#[derive(Component, Clone)]
#[require(Transform, Visibility, NoFrustumCulling)]
pub struct Fill {
    pub color: Color,
    /// The colour fades out over this distance from each triangle's first corner.
    pub reach: f32,
    pub triangles: Vec<[Vec2; 3]>,
}

impl Fill {
    pub fn new(color: Color) -> Self {
        Self::fading(color, f32::INFINITY)
    }

    pub fn fading(color: Color, reach: f32) -> Self {
        Self { color, reach, triangles: Vec::new() }
    }

    /// Fills the polygon whose `rim` can all be seen from `centre`.
    pub fn set_fan(&mut self, centre: Vec2, rim: &[Vec2]) {
        let sides = rim.iter().zip(rim.iter().cycle().skip(1));
        self.triangles = sides.map(|(&a, &b)| [centre, a, b]).collect();
    }

    fn mesh(&self) -> Mesh {
        // Bevy cannot upload a mesh with no vertices.
        let triangles =
            if self.triangles.is_empty() { &[[Vec2::ZERO; 3]] } else { &self.triangles[..] };
        let color = self.color.to_linear();
        let vertices = triangles.iter().flat_map(|corners| {
            corners.map(|corner| {
                let strength = (1.0 - corner.distance(corners[0]) / self.reach).max(0.0);
                (corner.extend(0.0), color.with_alpha(color.alpha * strength).to_vec4())
            })
        });
        let (positions, colors): (Vec<Vec3>, Vec<Vec4>) = vertices.unzip();
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
    }
}

fn add_meshes(
    mut commands: Commands,
    fills: Query<Entity, Added<Fill>>,
    meshes: Res<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) {
    for entity in &fills {
        let material = MeshMaterial2d(materials.add(ColorMaterial::default()));
        commands.entity(entity).insert((Mesh2d(meshes.reserve_handle()), material));
    }
}

fn update_meshes(
    fills: Query<(&Fill, &Mesh2d), Changed<Fill>>,
    mut meshes: ResMut<Assets<Mesh>>,
) -> Result {
    for (fill, mesh) in &fills {
        meshes.insert(mesh, fill.mesh())?;
    }
    Ok(())
}
