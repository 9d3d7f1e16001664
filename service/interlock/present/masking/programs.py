"""Where particular programs take a secret. In each example, the secret is `hunter2`.

An option whose own name says that it takes a secret, such as `--password`, needs no row.
"""

from enum import Enum, auto
from typing import NamedTuple


class Style(Enum):
    """Where a one-letter option has its value: in the same word, in the next, or in either."""

    ATTACHED = auto()
    APART = auto()
    EITHER = auto()


class SecretOption(NamedTuple):
    programs: str
    options: str
    example: str
    after: str = ""
    """Words, of which one must come before the option."""
    separator: str = ""
    """The secret is what follows the first of these in the value."""
    style: Style = Style.EITHER
    comes_first: bool = False
    """Whether it counts only as the first argument, since later ones are another program's."""


class SecretOperand(NamedTuple):
    programs: str
    after: str
    """Globs, of which one must match an argument. If empty, operands count from the program."""
    position: int
    """Which operand after that word is the secret, from 0, or LAST or EACH."""
    example: str
    separator: str = ""


class SecretInput(NamedTuple):
    """A program whose standard input is a secret."""

    programs: str
    given: str
    """Words, of which one must be given, unless this is empty."""
    example: str
    separator: str = ""


LAST = -1
EACH = -2
_MYSQL = (
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mysqlbinlog"
    " mariadb mariadb-dump mariadb-admin"
)
_MONGO = "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongofiles"
_REGISTRY_CLIENTS = "docker podman nerdctl buildah skopeo helm oras crane cosign"
_LDAP = "ldapsearch ldapadd ldapmodify ldapdelete ldappasswd ldapwhoami"
_ORACLE = "sqlplus sqlldr expdp impdp rman"

OPTIONS = (
    SecretOption(_MYSQL, "-p", "mysql -u root -phunter2 shop", style=Style.ATTACHED),
    SecretOption(f"{_MONGO} mycli cqlsh cypher-shell arangosh", "-p", "mongosh -u me -p hunter2"),
    SecretOption("redis-cli valkey-cli keydb-cli redis-benchmark", "-a", "redis-cli -a hunter2 ping"),
    SecretOption("sqlcmd bcp osql isql tsql", "-P", "sqlcmd -U sa -P hunter2"),
    SecretOption("influx", "-t -p", "influx bucket list -t hunter2"),
    SecretOption("beeline rabbitmqadmin twine", "-p", "twine upload -u me -p hunter2 dist/a.whl"),
    SecretOption("vsce ovsx", "-p", "vsce publish -p hunter2"),
    SecretOption("poetry uv", "-p -t", "poetry publish -u me -p hunter2", after="publish"),
    SecretOption("hatch", "-a", "hatch publish -u me -a hunter2", after="publish"),
    SecretOption("etcdctl", "--user", "etcdctl --user root:hunter2 get a", separator=":"),
    SecretOption("mosquitto_pub mosquitto_sub ipmitool", "-P", "mosquitto_pub -u me -P hunter2 -t a"),
    SecretOption("curl", "-u --user -U --proxy-user -E --cert", "curl -su me:hunter2 host", separator=":"),
    SecretOption("curl", "-b --cookie", "curl -b session=hunter2 host", separator="="),
    SecretOption("http https xh", "-a --auth", "http -a me:hunter2 host", separator=":"),
    SecretOption("http https xh", "-a --auth", "http -A bearer -a hunter2 host", after="bearer"),
    SecretOption("ab", "-A -P", "ab -A me:hunter2 host/", separator=":"),
    SecretOption("lftp", "-u", "lftp -u me,hunter2 host", separator=","),
    SecretOption("smbclient rpcclient smbget", "-U --user", "smbclient -U me%hunter2 //h/s", separator="%"),
    SecretOption("sshpass", "-p", "sshpass -p hunter2 ssh -p 22 host", comes_first=True),
    SecretOption("ncftp ncftpput ncftpget rdesktop", "-p", "ncftp -u me -p hunter2 host"),
    SecretOption("ssh-keygen", "-N -P", "ssh-keygen -t ed25519 -N hunter2"),
    SecretOption(_LDAP, "-w", "ldapsearch -D cn=admin -w hunter2"),
    SecretOption("ldappasswd slappasswd", "-s", "slappasswd -s hunter2"),
    SecretOption("snmpwalk snmpget snmpset", "-c -A -X", "snmpwalk -v2c -c hunter2 host"),
    SecretOption(_REGISTRY_CLIENTS, "-p", "docker login -u me -p hunter2", after="login"),
    SecretOption("az oc cf fly vercel jf sf", "-p", "az login -u me -p hunter2", after="login"),
    SecretOption("az", "--value", "az keyvault secret set --name db --value hunter2", after="secret"),
    SecretOption("az", "-p", "az sql server create -u me -p hunter2", after="sql mysql postgres"),
    SecretOption(
        "aws",
        "--value",
        "aws ssm put-parameter --name db --value hunter2",
        after="put-parameter create-api-key",
    ),
    SecretOption("aws", "--plaintext --token-code", "aws kms encrypt --plaintext hunter2"),
    SecretOption("gh glab", "-b --body -v --value", "gh secret set DB -b hunter2", after="secret variable"),
    SecretOption("doctl vercel flyctl fly glab codecov", "-t", "doctl -t hunter2 account get"),
    SecretOption(
        "kubectl oc",
        "--from-literal",
        "kubectl create secret generic db --from-literal=a=hunter2",
        after="secret",
        separator="=",
    ),
    SecretOption("dotnet nuget choco", "-k -sk", "dotnet nuget push a.nupkg -k hunter2", after="push delete"),
    SecretOption("dotnet", "-p", "dotnet nuget add source feed -u me -p hunter2", after="source"),
    SecretOption("supabase", "-p", "supabase db push -p hunter2", after="link db"),
    SecretOption("openssl", "-k -K -hmac", "openssl enc -aes256 -k hunter2", style=Style.APART),
    SecretOption("openssl", "-passin -passout", "openssl rsa -passin pass:hunter2", separator="pass:"),
    SecretOption("zip unzip", "-P", "unzip -P hunter2 a.zip"),
    SecretOption("7z 7za 7zz rar unrar", "-p", "7z x -phunter2 a.7z", style=Style.ATTACHED),
    SecretOption(
        "security",
        "-p -P -w",
        "security unlock-keychain -p hunter2",
        after="unlock-keychain create-keychain import add-generic-password add-internet-password",
    ),
    SecretOption("useradd usermod", "-p", "useradd -p hunter2 me"),
    SecretOption("convertto-securestring", "-String", "ConvertTo-SecureString -String hunter2"),
)

OPERANDS = (
    SecretOperand(
        "mysqladmin mariadb-admin nmcli", "password wifi-sec.psk", 0, "mysqladmin password hunter2"
    ),
    SecretOperand("redis-cli valkey-cli", "auth AUTH", LAST, "redis-cli AUTH default hunter2"),
    SecretOperand(_ORACLE, "", 0, "sqlplus app/hunter2@db", separator="/"),
    SecretOperand(
        "rabbitmqctl", "add_user change_password authenticate_user", 1, "rabbitmqctl add_user me hunter2"
    ),
    SecretOperand("neo4j-admin", "set-initial-password", 0, "neo4j-admin dbms set-initial-password hunter2"),
    SecretOperand(
        "htpasswd mosquitto_passwd",
        "-b -bc -cb -nb -bn -bB -Bb -nbB -Bbn -bBc -Bbc",
        LAST,
        "htpasswd -b users me hunter2",
    ),
    SecretOperand("vault bao cargo wandb", "login unseal", 0, "vault login hunter2"),
    SecretOperand("fly flyctl supabase modal", "secrets secret", EACH, "fly secrets set A=hunter2", "="),
    SecretOperand("poetry composer", "http-basic.*", 1, "poetry config http-basic.corp me hunter2"),
    SecretOperand(
        "poetry composer",
        "pypi-token.* *-oauth.* *-token.* bearer.*",
        0,
        "poetry config pypi-token.pypi hunter2",
    ),
    SecretOperand("bundle", "config", LAST, "bundle config gems.example.com me:hunter2", ":"),
    SecretOperand(
        "redis-cli valkey-cli", "SETUSER setuser", EACH, "redis-cli ACL SETUSER me \\>hunter2", ">"
    ),
    SecretOperand("db2", "using USING", 0, "db2 connect to shop user me using hunter2"),
    SecretOperand("xfreerdp xfreerdp3", "", EACH, "xfreerdp /u:me /p:hunter2", "/p:"),
    SecretOperand("b2", "authorize-account authorize", 1, "b2 authorize-account me hunter2"),
    SecretOperand("snyk", "auth", 0, "snyk auth hunter2"),
    SecretOperand("cf", "auth", 1, "cf auth me hunter2"),
    SecretOperand("bw", "unlock", 0, "bw unlock hunter2"),
    SecretOperand("ngrok", "authtoken add-authtoken add-api-key", 0, "ngrok config add-authtoken hunter2"),
    SecretOperand("mc", "set", 3, "mc alias set store https://host me hunter2"),
    SecretOperand("rclone", "obscure", 0, "rclone obscure hunter2"),
    SecretOperand("pulumi", "--secret", LAST, "pulumi config set --secret db hunter2"),
    SecretOperand("dotnet", "user-secrets", 2, "dotnet user-secrets set Db hunter2"),
    SecretOperand("nuget", "setApiKey setapikey", 0, "nuget setApiKey hunter2"),
    SecretOperand("openssl", "passwd", LAST, "openssl passwd -6 hunter2"),
    SecretOperand("wpa_passphrase", "", 1, "wpa_passphrase home hunter2"),
    SecretOperand("net", "user", 1, "net user me hunter2 /add"),
    SecretOperand("convertto-securestring", "", 0, "ConvertTo-SecureString hunter2 -AsPlainText"),
)

INPUTS = (
    SecretInput("sudo", "-S --stdin -kS -Sk -Sv -vS -Si -SE -Su", "echo hunter2 | sudo -S true"),
    SecretInput("passwd smbpasswd kinit su sshpass vncpasswd", "", "echo hunter2 | passwd --stdin me"),
    SecretInput("chpasswd", "", "echo me:hunter2 | chpasswd", separator=":"),
    SecretInput("htpasswd", "-i -ic -ci -iB", "echo hunter2 | htpasswd -i users me"),
    SecretInput("gh docker podman wrangler", "secret", "echo hunter2 | gh secret set DB"),
    SecretInput(
        "gcloud firebase",
        "secrets functions:secrets:set",
        "echo hunter2 | gcloud secrets create db --data-file=-",
    ),
    SecretInput("vercel", "env", "echo hunter2 | vercel env add DB production"),
    SecretInput("vault bao op az wandb npm", "login signin", "echo hunter2 | vault login -"),
    SecretInput(
        "gpg gpg2", "--passphrase-fd --passphrase-fd=0", "echo hunter2 | gpg --passphrase-fd 0 -d a.gpg"
    ),
    SecretInput("cryptsetup", "", "echo hunter2 | cryptsetup open /dev/sdb data"),
    SecretInput("pass gopass secret-tool keyring", "insert store set", "echo hunter2 | pass insert -e db"),
    SecretInput("ansible-vault", "encrypt_string", "echo hunter2 | ansible-vault encrypt_string"),
)

INPUT_OPTIONS = frozenset(
    "--password-stdin --with-token --token-stdin --with-api-key --passphrase-stdin".split()
)
"""With one of these, the standard input of any program is a secret."""

NOT_SECRETS = {
    "--password": f"{_MYSQL} psql pg_dump pg_dumpall pg_restore createdb dropdb createuser dropuser".split(),
    "--access-key-id": ["aws"],
    "--key": ["aws", "gcloud"],
    "--secret": "gcloud docker podman buildah kubectl pulumi".split(),
}
"""For these programs, the word after the option is a target, whatever the option's name suggests."""
