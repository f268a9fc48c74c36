"""The headings that count as evidence for a layout, in lower case and without punctuation."""

from precede.tables.words import vocabulary


def _with_ids(words: str) -> tuple[str, ...]:
    forms = ("{}", "{}id", "{}no", "{}nr", "{}num", "{}number", "id{}")
    return tuple(form.format(word) for word in words.split() for form in forms)


PEOPLE = _with_ids(
    "respondent resp sysresp response voter judge rater user person participant subject "
    "individual befragter teilnehmer répondant encuestado id"
)
TASKS = _with_ids(
    "task set scenario choicetask choiceset situation question ques trial card chid obs "
    "observation aufgabe tâche tarea"
)
ORDERS = (
    *_with_ids("order ranking ballot"),
    *PEOPLE[:-7],
    *_with_ids("race query qid chid case id"),
)
POSITIONS = _with_ids("alt alternative concept option profile position pos konzept")
"""Of an option within a task."""
ITEMS = _with_ids(
    "item label option alternative alt candidate product model variety statement feature"
)
CHOICES = vocabulary(
    "choice chosen selected picked chose choose ischosen selection best most wahl gewählt choix "
    "choisi elección eleccion elegido scelta escolha keuze"
)
BEST_AND_WORST = [
    tuple(pair.split("/"))
    for pair in vocabulary(
        "best/worst most/least pos/neg positive/negative b/w beste/schlechteste meilleur/pire "
        "mejor/peor migliore/peggiore melhor/pior"
    )
]
COUNTS = vocabulary("weight weights count frequency votes")
RANK_WORDS = vocabulary(
    "rank ranking ranked choice pref preference place pos position pick top priority rang platz "
    "wahl präferenz priorität choix classement préférence priorité rango puesto lugar opción "
    "preferencia clasificación prioridad posición scelta classifica posizione preferenza escolha "
    "opção classificação posição keuze plaats voorkeur rangorde val valg rangordning sija miejsce "
    "wybór pořadí sıra tercih место выбор ранг 第 位 希望 排名 순위"
)
"""The words beside which a number is a position."""
