"""Where Neo4j is, and how to be let in."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, FilePath, SecretStr, field_validator


class Neo4jSettings(BaseModel):
    """These settings reach Neo4j. One user, password and authority serve every shard."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    neo4j_uri: str | None = Field(
        None, description="bolt://HOST:PORT, or neo4j:// for a cluster; +s after either for TLS."
    )
    neo4j_user: str = Field("neo4j", description="The Neo4j user.")
    neo4j_password: SecretStr | None = Field(None, description="The Neo4j user's password.")
    neo4j_database: str = Field("neo4j", description="The database that has the store.")
    neo4j_ca_file: FilePath | None = Field(
        None, description="PEM file of the authority that signed Neo4j's certificate."
    )
    neo4j_shards: tuple[str, ...] = Field(
        (),
        description="Further shards, in order: bolt://HOST:PORT, or that with /DATABASE.",
    )
    neo4j_timeout: float = Field(
        20,
        ge=2,
        allow_inf_nan=False,
        description="Seconds without a sign of life from Neo4j, or from whoever has the "
        "store's lock, before it counts as frozen. A busy one may take any time.",
    )
    scoring_threads: int = Field(2, ge=1, le=64, description="Scoring queries to run at once.")

    @field_validator("neo4j_uri")
    @classmethod
    def _without_credentials(cls, uri: str | None) -> str | None:
        if uri and "@" in uri:
            raise ValueError("give the user and password as settings, not in the address")
        return uri

    @field_validator("neo4j_shards")
    @classmethod
    def _shards_without_credentials(cls, addresses: tuple[str, ...]) -> tuple[str, ...]:
        for address in addresses:
            cls._without_credentials(address)
        return addresses

    def of_shard(self, address: str) -> Self:
        """Return the settings that reach one further shard, with the same user and authority."""
        scheme, _, rest = address.partition("://")
        host, _, database = rest.partition("/")
        where = {
            "neo4j_uri": f"{scheme}://{host}",
            "neo4j_database": database or self.neo4j_database,
        }
        return self.model_copy(update=where | {"neo4j_shards": ()})
