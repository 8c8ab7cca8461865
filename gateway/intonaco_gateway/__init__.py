"""The one way into the mesh: auth, routing, the catalogue, artifacts and Operations."""
