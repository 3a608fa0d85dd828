"""Small talk brings nothing and a question does, in several languages. A model wrote the texts."""

import pytest

from mailbox_vault.memory.search.finder import Finder
from mailbox_vault.memory.store.snapshot import Snapshot
from tests.support import capture

# Notes, a question that needs the first note, and small talk that shares words with the notes.
LANGUAGES = {
    "English": (
        [
            "Run the tests with make check",
            "The deploy failed, so I fixed the script and pushed the changes again",
            "The cache still looks wrong after a restart, so keep the old eviction policy",
        ],
        "how do I run the tests?",
        ["looks good, please keep going", "no, that is still wrong", "thanks, try again later"],
    ),
    "Spanish": (
        [
            "La migración de la base de datos falla por un bloqueo en la tabla de pedidos",
            "El despliegue se hace con el script de la carpeta infra, y eso está bien para todos",
            "Los cambios en la caché no se ven hasta que se reinicia el servidor, por ahora",
        ],
        "¿por qué falla la migración de la base de datos?",
        [
            "sí, está bien, sigue con eso por favor",
            "muchas gracias por la ayuda",
            "vale, haz los cambios que quieras",
            "de acuerdo, por ahora no hace falta nada más",
            "perfecto, eso es todo para hoy",
        ],
    ),
    "German": (
        [
            "Die Migration der Datenbank scheitert an einer Sperre auf der Tabelle",
            "Das Deployment ist mit dem Skript gut zu schaffen, und es geht auch für Staging",
        ],
        "warum scheitert die Migration der Datenbank?",
        ["ja, das ist gut, mach bitte weiter", "danke, das war es für heute"],
    ),
    "Japanese": (
        [
            "データベースの移行はテーブルのロックで失敗します",
            "デプロイするときは、スクリプトを使ってください。それで大丈夫です",
            "キャッシュの変更は再起動するまで反映されていませんので、続けて確認をお願いします",
        ],
        "データベースの移行が失敗するのはなぜですか",
        [
            "はい、それでお願いします",
            "ありがとうございます、続けてください",
            "大丈夫です、進めてください",
            "いいですね、そうしましょう",
            "わかりました、確認します",
        ],
    ),
    "Chinese": (
        [
            "数据库迁移因为订单表被锁而失败",
            "部署的时候我们可以用这个脚本，没有问题就继续发布",
            "缓存的修改要重启以后才能看到，这个行为是对的",
        ],
        "为什么数据库迁移失败了",
        [
            "好的，我们继续下一个吧",
            "没有问题，就这样吧",
            "谢谢，看起来不错",
            "可以，请继续",
            "这个是对的，你做吧",
        ],
    ),
}


@pytest.mark.parametrize("is_written", [True, False], ids=["written", "captured"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_only_the_question_is_answered(vault, language, is_written):
    notes, question, small_talk = LANGUAGES[language]
    for note in notes:
        if is_written:
            vault.write("lead", note)
        else:
            capture(vault, "lead", note, note)

    def told(prompt):
        return [match.quote for match in Finder(Snapshot(vault.location)).for_prompt(prompt)]

    assert [prompt for prompt in small_talk if told(prompt)] == []
    # An answer that shares only everyday words with a prompt is taken for an errand.
    is_errand = language == "English" and not is_written
    assert told(question) == ([] if is_errand else notes[:1])
