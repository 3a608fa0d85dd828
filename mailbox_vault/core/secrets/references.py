"""Patterns for text that says where a secret is, and not what it is."""

LOOKUP_TAG = (
    r"!(?:(?i:env|env_?var|secrets?|vault|include|file|keyring|ssm|var|lookup|reference)"
    r"|Ref|GetAtt|ImportValue|FindInMap)"
)
"""A YAML tag whose argument names the secret. Only known ones count: `!Summer` is a password."""
VALUE_TAG = r"!(?:!str|!binary|unsafe|Sub|Join|Select|If|Base64)"
"""A YAML tag whose argument may be the secret itself."""
PATH = r"[\w./\\:#~-]++"
"""The name of a secret in a file, a store or the environment."""

INSIDE_AN_ADDRESS = r"(?:arn:aws|\{\{resolve:)[\w/:.@+${}-]*:\Z"
"""What stands before `secret:` or `password:` where that is only a piece of an AWS address."""
ARN = r"arn:aws[a-z-]*+:(?:secretsmanager|ssm|kms):[\w/:+.@*-]++"

_STORE = (
    r"(?:env|ENV|file|cmd|exec|vault|ssm|(?:aws-?)?secretsmanager|keyring|keychain|keyvault|sops"
    r"|gopass|credstash|secretref)"
)
_PRINTS_A_SECRET = (
    r"(?:go)?pass show|op (?:read|item get)|bw get|vault (?:read|kv get)|secret-tool lookup"
    r"|security find-\w+-password|aws (?:secretsmanager|ssm)|gcloud secrets|az keyvault"
    r"|kubectl get secrets?|sops (?:-d|--decrypt)|printenv"
)
REFERENCE = (
    rf"{LOOKUP_TAG} {PATH}|!vault [|>]-?|!encrypted/[\w-]++"  # a tag within quotes, or alone
    rf"|{_STORE}:(?:[A-Za-z_.-]++|[A-Z0-9]++_[A-Z0-9_]++|[\w.:~-]*+[/\\]{PATH})"  # env:DB_PW
    rf"|[a-z]++[+-][a-z0-9+-]++://{PATH}"  # ref+vault://db
    rf"|(?:[\w.:~-]*+[/\\])*\.?secrets?[/\\][A-Za-z]{PATH}"  # secret/prod/db#password
    r"|\.env(?:\.[a-z]++)?"
    rf"|(?:{_PRINTS_A_SECRET})(?: {PATH})++|cat [\w.~-]*+/{PATH}"  # pass show db
    r"|(?:os\.environ|process\.env|env|secrets|var|data\.[a-z]++_\w++)[./][A-Za-z_][\w.]*+"
    r"|(?:os\.environ(?:\.get)?|(?:os\.|System\.)?[gG]etenv|ENV|%env)[(\[][\w'\":]*+[)\]]?%?"
    r"|(?:valueFrom\.)?secretKeyRef|valueFrom|from_secret"
)
"""A whole value that points to a secret."""
