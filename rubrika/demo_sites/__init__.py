"""The whole job on two small invented sites, offline."""
