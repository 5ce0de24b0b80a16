"""The English words that the comparison of statements relies on. Other languages are compared by their terms."""

from trident.index.terms import terms_of


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def stem(word: str) -> str:
    terms = terms_of(word)
    return terms[0] if len(terms) == 1 else word.casefold()


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))


def _families(listed: str) -> tuple[frozenset[str], ...]:
    return tuple(map(_stems, listed.split("|")))


def _sorts(listed: str) -> tuple[frozenset[frozenset[str]], ...]:
    """A hyphen joins the words of one name."""
    return tuple(frozenset(_stems(name.replace("-", " ")) for name in sort.split()) for sort in listed.split("|"))


# Dropped outright.
FILLERS = _words(
    """the really very just actually now currently nowadays anymore instead please always ever still again also too do
    does did so quite absolutely definitely totally new btw fyi mehr that will shall should must and ok okay
    的 了 现 在"""
)
NEGATIONS = _words("not never no cannot nicht kein keine keinen nie pas jamais nunca não 不 没 别")
SELF = _words("i me my we our us myself")
# What these stand for is outside the statement.
POINTERS = _words("he she it they him her them his their its this these those")
INDEFINITE = _words("a an")
COPULAS = _words("am is are was were be been ist sind est es 是 は")
PREPOSITIONS = _words("at on in to for of by as with from")
PAST = _words("was were had did went got bought sold ran met paid took saw spent made ate drank wrote sent won lost")

# Verbs that only join a subject to its value, so that "is on 8443" and "uses 8443" say the same.
LINKS = _stems("use run listen set due deadline schedule decide decision go choose pick agree let have get keep make")
CHANGES = _stems("move change switch push postpone reschedule extend migrate delay bump shift update rename")
# They say that a value is another now, and nothing of what it is the value of.
REVISING = CHANGES | _stems(
    """cut raise lower increase reduce decrease drop rise rose jump trim upgrade downgrade slip put up down shorten
    lengthen bring scale grow grown roll relax tighten renew rebook double halve transfer relocate wrong misread"""
)
PERIODS = _stems("day week month year daily weekly monthly annually")
PADDING = PERIODS | _stems(
    """go over every each per about around roughly only all it being onwards here finally bucks euros dollars pounds
    quid whole had give tell you sorry oops limit fee price"""
)
# A later statement may leave these out: "the plan costs 9", then "the plan is 12 now".
MEASURING = _stems(
    """cost charge pay take start begin allow expire launch close open end need last leave meet kick come happen live
    sit hold book lock cap receive weigh spend host build store track handle send ship buy insure attend call"""
)
VAGUE = _stems("service plan tier main current usual regular")
HAPPENS_ONCE = _stems("start begin expire launch close end")
UNITS = _stems("mg mcg g kg ml gb mb tb gig gram utc gmt cet est pst minute hour second unit percent")
# Nouns that a speaker may as well leave out.
GENERIC = _stems("port server environment env date time number version back out up forward")

# A subject that ends in one of these has one value at a time.
SINGLE_ATTRIBUTES = _stems(
    """name nickname surname birthday anniversary timezone zone email address manager boss editor ide shell dentist
    doctor gp landlord accountant employer title role username handle url domain host hostname region branch laptop
    phone car database bank currency lead owner ceo cto codename pronoun"""
)
# Their values are often typed in lower case. Of others, a plain word is a description: "my laptop is slow".
LOWER_CASE_NAMED = _stems("branch shell editor username handle hostname pronoun")
# A subject with one of these verbs has one value too, once the speaker says that something changed.
SINGLE_VERBS = _stems("prefer host deploy drive ride bank call name locate base live report")
# One may have two of these, but "my barber is Luis now" says that there is one.
PROVIDERS = _stems(
    """therapist physio psychiatrist vet pharmacy barber hairdresser trainer coach tutor supervisor advisor adviser
    lawyer solicitor broker mechanic plumber electrician cleaner nanny gym school university insurer insurance mortgage
    provider carrier isp registrar ci cms crm browser"""
)

# One can do these to many things at once.
MANY_VERBS = _stems("like speak learn know teach read study support integrate available compatible")

# What is said with these stays true of a thing that was given up.
ATTITUDES = _stems("like know learn miss recommend allergic born certified interested")

# Choices that exclude each other.
OPPOSITES = _families(
    """tabs spaces|dark light|metric imperial|celsius fahrenheit|short brief concise terse long detailed verbose
    |formal casual informal|morning afternoon evening|aisle window|enable disable|allow forbid|public private
    |before after|british american|single double|vegan vegetarian pescatarian|email slack telegram whatsapp sms
    |daily weekly monthly|open closed|buy sell|include exclude|accept reject|increase decrease
    |junior senior|miles kilometres kilometers km|remote onsite hybrid|left right|min max|first last"""
)
# People use one of these at a time, so "now" is enough to say that they changed.
DAILY_TOOLS = _families(
    """npm pnpm yarn bun|pip poetry uv conda|vim neovim emacs vscode zed helix|jest vitest mocha|pytest unittest
    |bash zsh fish|chrome firefox safari"""
)
# Choices that can stand side by side, so one replaces another only when it is decided or preferred.
RIVALS = DAILY_TOOLS + _families(
    """postgres mysql sqlite mongodb mariadb dynamodb|tea coffee|react vue svelte angular|aws gcp azure hetzner heroku
    |rest graphql grpc|english german french spanish portuguese italian|python rust java typescript javascript
    |kafka rabbitmq sqs"""
)
DRINKS = _stems("tea coffee")
LANGUAGES = _stems("english german french spanish portuguese italian dutch chinese japanese")
# Things that do the same job, so that "is now on" one of them means "no longer on" another. App stores, social networks
# and operating systems are left out: a product is on several at once.
SORTS = _sorts(
    """aws gcp google-cloud azure hetzner heroku render fly fly.io railway vercel netlify cloudflare cloudflare-pages
    digitalocean linode ovh scaleway github-pages|wordpress ghost squarespace wix webflow hugo jekyll
    |jenkins circleci travis buildkite teamcity github-actions gitlab-ci|jira linear asana trello clickup youtrack
    |notion confluence obsidian evernote onenote logseq|dropbox google-drive onedrive icloud nextcloud|s3 gcs r2 minio
    |gmail fastmail outlook protonmail|zoom google-meet teams webex|docker podman|playwright cypress selenium
    |stripe adyen braintree mollie paddle|datadog new-relic grafana grafana-loki honeycomb|sentry rollbar bugsnag
    |sendgrid postmark mailgun ses resend|lastpass bitwarden 1password dashlane keepass|quickbooks xero freshbooks
    |salesforce hubspot pipedrive|zendesk intercom freshdesk|auth0 okta clerk cognito keycloak|pagerduty opsgenie"""
)
TITLES = _stems("dr mr mrs ms prof")
SYNONYMS = {stem("postgresql"): stem("postgres"), stem("favorite"): stem("favourite"), stem("color"): stem("colour")}
FAMILY = {word: min(family) for family in (*OPPOSITES, *RIVALS) for word in family}


def sorts_of(terms: frozenset[str]) -> set[object]:
    return {sort for sort in SORTS if terms in sort} | {sort for sort in RIVALS if terms <= sort}


def differ_in_sort(first: frozenset[str], second: frozenset[str]) -> bool:
    """Whether both are known, and do different jobs."""
    sorts = sorts_of(first), sorts_of(second)
    return all(sorts) and not sorts[0] & sorts[1]
