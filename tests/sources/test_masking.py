import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trident.sources.masking import MASK, mask

RANDOM = "q7Zp3Lw9Xc2Vb8Nm4Kd6Hs1Tf5Gj0RyAe7Ui"  # made up, and joined to its prefixes only here
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{RANDOM}\n{RANDOM}\nAb==\n-----END OPENSSH PRIVATE KEY-----"
FAKE = "Fak3Pw7xQ2zZ"
FORMS = [  # § stands for the secret
    'password = """§"""',
    'smtp.login("ana@example.org", "§")',
    'ConvertTo-SecureString "§" -AsPlainText',
    'psk="§"',
    "password: § user=admin",
    'token: str | None = "§"',
    "API keys: §",
    "DB_PASSWORD_PROD=§",
    "API_KEY_PROD=§",
    "GITHUB_TOKEN_2=§",
    "PASSWORD2=§",
    "STRIPE_KEY_EU_WEST=§",
    "PGPASSWORD=§ psql",
    "spring.datasource.password=§",
    "//registry.example/:_authToken=§",
    '$env:API_KEY = "§"',
    'set "DB_PASS=§"',
    "Password for staging: §",
    "Password (staging): §",
    "Here is the API key for Stripe: §",
    "OpenAI key: §",
    "Mailgun key: §",
    "Password:\n§",
    "Here is my token:\n\n```\n§\n```",
    "pw: §",
    "pwd: §",
    "user: admin pass: §",
    "login admin / §",
    "creds: admin:§",
    "password：§",
    "Пароль: §",
    "비밀번호는 §",
    "Mon mot de passe : §",
    "Client secret - §",
    "| password | § |",
    "**Password**: `§`",
    "The admin password is currently §",
    "the password is set to §",
    "The password has been changed to §.",
    "my new password will be §",
    "the password should now be §, I think",
    "The password I use for the router is §",
    "I rotated the token, the new one is §",
    "Forgot to send the password, it's §",
    "the key is §",
    "use § as the password",
    "§ is my wifi password",
    "Mein Passwort lautet §",
    "Das WLAN-Passwort ist §",
    "La mia password è §",
    'os.environ["API_KEY"] = "§"',
    "config['password'] = '§'",
    'api_key: str = "§"',
    'password: Optional[str] = "§"',
    'const apiKey: string = "§";',
    'let token: &str = "§";',
    'var password string = "§"',
    'dbPass := "§"',
    "define('DB_PASSWORD', '§');",
    'os.getenv("API_KEY", "§")',
    'const key = process.env.API_KEY || "§";',
    'conn.setPassword("§");',
    'if password == "§":',
    'SECRET_KEY = b"§"',
    "'password' => '§',",
    '#define WIFI_PASSWORD "§"',
    'Client(api_key="§", timeout=3)',
    'requests.get(url, auth=("ana", "§"))',
    "<password>§</password>",
    '<wsse:Password Type="text">§</wsse:Password>',
    '<add key="ApiKey" value="§"/>',
    "<key>Password</key>\n<string>§</string>",
    "- name: DB_PASSWORD\n  value: §",
    '{"name":"DB_PASSWORD","value":"§"}',
    "password: |\n  §",
    "Server=db;User Id=sa;Pwd=§;Database=shop",
    "AccountName=shop;AccountKey=§;EndpointSuffix=example",
    "ENV API_KEY §",
    "machine api.example login me password §",
    "requirepass §",
    "CREATE USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
    "https://api.example/v1?key=§&page=2",
    "https://blob.example/c?sv=2020&sig=§",
    "https://§@git.example/team/repo.git",
    "mysql -u root -p§ shop",
    "docker login -u me -p § registry.example",
    "sshpass -p § ssh ana@nas",
    "redis-cli -h cache -a §",
    "aws configure set aws_secret_access_key §",
    'gh secret set API_TOKEN --body "§"',
    "echo § | docker login -u me --password-stdin",
    "kubectl create secret generic db --from-literal=password=§",
    "openssl rsa -passin pass:§ -in key.pem",
    "tool --client-secret § --verbose",
    "Authorization: §",
    "Authorization: ApiKey §",
    'headers["Authorization"] = "Bearer §"',
    "X-Api-Key: §",
    "Cookie: theme=dark; sessionid=§",
]
LOOK_ALIKES = [
    "The password for the NAS is Ben's problem.",
    "The secret to my sourdough is 75%hydration",
    "login page/component2 is broken",
    "My password is managed by Bitwarden.",
    "My password is in 1Password, and the wifi password is printed on the router.",
    "The password is case-sensitive. The password is twelve characters long.",
    "The password was changed yesterday, and the password is expiring soon.",
    "The password was sent to ana2@example.org",
    "The password is hashed with Argon2id. Password hashing: PBKDF2-SHA256",
    "My password is definitely stronger now.",
    "Password: required, 12 chars",
    "Password manager: KeePassXC",
    "Password for staging: ask Ben",
    "Password reset: 2026-03-10T09:00:00Z",
    "I changed my password 2 days ago, to be safe.",
    "Mein Passwort ist abgelaufen.",
    "The API token is 2026-rotated",
    "The key is patience. The secret is 3 eggs. Key takeaway: ship v2.1.0",
    "token_count=123456, max_token=4096, MAX_TOKENS=128000, TOKEN_LIMIT=200000",
    "primary key: id, SORT_KEY=created_at, cache key: a1b2c3d4e5f6a7b8",
    "Issue key: PROJ-1234, key: ctrl+shift+F12",
    "The key commit is 9f2c41d7ab03e6c85d1147f0b2a9e3d6c7718a40",
    "Fix the token refresh: 9f2c41d7ab",
    '{"key": "06b84e98-c421-43d6-a276-2a05b037808b"}',
    "PWD=/home/x OLDPWD=/srv/app2",
    "pwd: /srv/app2",
    'tokenizer: cl100k_base, tokenizer=Qwen2TokenizerFast, eos_token="<|im_end|>"',
    "PASSWORD_MIN_LENGTH=12 DB_PASSWORD_FILE=/run/secrets/db TOKEN_URL=https://id.example/oauth2",
    "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/app2.json",
    "secretName: tls-cert-2026",
    'api_key = os.getenv("API_KEY")',
    "const apiKey = process.env.OPENAI_API_KEY;",
    "password = getpass()",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "connect(user=user, password=password, token=access_token).close()",
    "self.password = password",
    "password: string;",
    "if not password:\n    return None",
    'fields = ["username", "password", "email"]',
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
    "export API_KEY=sk-ant-... or API_KEY=your-api-key or API_KEY=<key>",
    "Authorization: Bearer $TOKEN",
    "Authorization: required",
    "tests: 120 pass: 118 fail: 2",
    "The boarding pass is LH1234, and the compass: N45E12x",
    "author: ana1985, keyboard: K380, passport: C01X00T47",
    "mysql -u root -p shop; ssh -p 2222 nas; mkdir -p build2; docker run -p 8080:80 app",
    "http://localhost:3000/@ana and http://localhost:5173/node_modules/@vite/client",
]


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *((f"use\n{prefix}{{}} here", RANDOM) for prefix in ("sk-", "sk-ant-api03-", "ghp_", "xoxb-", "AIza", "hf_")),
        ("id AKIA{} ok", "ABCDEFGH12345678"),
        ("eyJhbGciOiJIUzI1.eyJzdWIiOiIxMjM0.{}", RANDOM),
        ("https://api.example/bot123456789:AA{}/send", RANDOM),
        ("export SERVICE_TOKEN={}", "plainletters"),
        ("export SERVICE_TOKEN={}", "9f2c41d7ab03e6c85d1147f0b2a9e3d6c7718a40"),
        ('DB_PASSWORD="{}" ./run', "two words"),
        ("DB_PASSWORD={}", "(x9!kkq"),
        ("AWS_SECRET_ACCESS_KEY = {}", RANDOM),
        ('{{"apiKey": "{}", "port": 1}}', RANDOM),
        ("password: {}", "swordfish"),
        ("**Password:** {}", "swordfish"),
        ("/list?sort_key=a&token={}", "abc123"),
        ("postgres://app:{}@db.example/main", "p@ss:w0rd"),
        ("postgres://app:{}@db.example/main", "Fak3/Pw7xQ2zZ"),
        ("postgres://app:{}@db.example/main", "1234/Fak3Pw7xQ2zZ"),
        ("İİİ password: {}", "hunter2"),
        ("Password for staging: {}", "swordfish"),
        ("the password is currently {}", "swordfish"),
        ("the password is {} for the guests", "sunflower"),
        ("pw: {}", "hunter2"),
        ("OpenAI key: {}", "0123456789abcdef0123456789abcdef"),
        ("seed phrase: {}", " ".join(["abandon"] * 11 + ["about"])),
        ("redis://:{}@cache", "hunter2"),
        ("curl -H 'Authorization: Bearer {}' x", "abcdefghij"),
        ("curl -u ana:{} x", "hunter2"),
        ("login --password {}", "hunter2024"),
        ("my password is {}", "butterfly"),
        ("My password is {}.", "Tr0ub4dor&3"),
        ("the wifi password's {}, ok?", "sunflower"),
        ("The password for the NAS is '{}'", "open sesame"),
        ("my password is {}.", "correct horse battery staple"),
        ("I changed my password to {} today", "hunter2"),
        ("my API key is {}", RANDOM),
        ("my PIN is {}", "4821"),
        ("我的密码是{}，别忘了", "hunter2"),
        (KEY.replace(RANDOM, "{0}"), RANDOM),
        (KEY.replace(RANDOM, "     2→{0}"), RANDOM),
        (KEY.partition("Ab==")[0].replace(RANDOM, "{0}"), RANDOM),
    ],
)
def test_a_credential_is_masked_as_written_and_inside_json(template, secret):
    text = template.format(secret)
    for written in (text, json.dumps({"text": text}, ensure_ascii=False)):
        masked = mask(written)
        assert not any(word in masked for word in secret.split())
        assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "commit 9f2c41d7ab03e6c85d1147f0b2a9e3d6c7718a40 and job 06b84e98-c421-43d6-a276-2a05b037808b",
        "My password manager is Bitwarden, and the password is stored in it.",
        "The password is wrong. Use the password to unlock it.",
        "max_tokens=4096, sort_key=created_at, token = next(tokens)",
        "export TOKEN=$GITHUB_TOKEN; password: ${DB_PASSWORD}; api_key=os.environ['KEY']",
        "def login(password: str): ...",
        "https://example.org:8443/a@b and git@example.org:team/repo.git",
        "The secret is patience. The key is under the mat. Use sk-learn for the task-scheduler-with-a-long-name.",
        *LOOK_ALIKES,
    ],
)
def test_other_text_stays(text):
    assert mask(text) == text


def test_the_words_around_a_credential_stay():
    assert mask("My password is hunter2, and I live in Porto.") == "My password is [masked], and I live in Porto."
    assert mask(f"before\n{KEY}\nafter") == "before\n[masked]\nafter"


@pytest.mark.parametrize("form", FORMS)
def test_the_secret_goes_and_nothing_else(form):
    assert mask(form.replace("§", FAKE)) == form.replace("§", MASK)
    assert mask(json.dumps(form.replace("§", FAKE), ensure_ascii=False)) == json.dumps(
        form.replace("§", MASK), ensure_ascii=False
    )


def test_a_long_secret_goes_whole():
    assert mask(f"API_KEY={RANDOM * 300} ok") == "API_KEY=[masked] ok"
    assert mask(f"{{'token':'{RANDOM * 9}','n':1}}") == "{'token':'[masked]','n':1}"


@given(st.lists(st.sampled_from(sorted({word for text in FORMS + LOOK_ALIKES for word in text.split(" ")}))), st.data())
def test_masking_twice_changes_nothing(words, data):
    text = "".join(word + data.draw(st.sampled_from([" ", "\n", ""])) for word in words)
    masked = mask(text.replace("§", FAKE))
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "piece", ["key", "key=", "token:(", "password ", "password for ", 'pw="', "://a:", "mysql ", "sk-", "login:a"]
)
def test_time_is_linear_on_hostile_text(piece):
    def seconds(size):
        start = time.process_time()
        mask(piece * (size // len(piece)))
        return time.process_time() - start

    assert seconds(80_000) < 24 * seconds(10_000) + 0.05
