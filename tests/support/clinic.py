"""An invented medical literature: four fields whose terms meet mostly within the field."""

import random
from datetime import date, timedelta

from tests.support.builders import paper

# Drugs, conditions and markers.
FIELDS = [
    (
        "metformin liraglutide sitagliptin pioglitazone acarbose empagliflozin glipizide",
        "obesity hyperglycemia neuropathy steatosis retinopathy nephropathy ketoacidosis",
        "leptin adiponectin glucagon ghrelin resistin amylin HbA1c",
    ),
    (
        "atorvastatin losartan warfarin bisoprolol digoxin amiodarone ezetimibe",
        "hypertension arrhythmia thrombosis angina ischemia cardiomyopathy stenosis",
        "troponin fibrinogen aldosterone endothelin homocysteine renin PCSK9",
    ),
    (
        "sertraline ketamine lithium donepezil levodopa clozapine valproate",
        "insomnia dementia epilepsy psychosis migraine anhedonia dyskinesia",
        "serotonin dopamine cortisol melatonin glutamate orexin BDNF",
    ),
    (
        "methotrexate infliximab prednisone rituximab colchicine tofacitinib anakinra",
        "psoriasis arthritis colitis lupus vasculitis uveitis eczema",
        "histamine ferritin calprotectin interferon prostaglandin IL-6 TNF",
    ),
]


def clinic(papers=400, start=date(2021, 1, 1), days=4 * 365):
    chance, made = random.Random(0), []
    for number in range(papers):
        field = chance.choice(FIELDS)
        drug, condition, marker = (chance.choice(terms.split()) for terms in field)
        verb = chance.choice(["increases", "decreases"])
        made.append(
            paper(
                number + 1,
                f"A trial of {drug} in {condition}, number {number}",
                f"We followed adults with {condition}. We find that {drug} treats {condition}."
                f" In most of them, {drug} {verb} {marker}. We then measured {marker} again.",
                start + timedelta(days=number * days // papers),
                authors=("The Clinic",),  # so that the topic "clinic" matches
            )
        )
    return made


def field_of(name):
    return next(n for n, field in enumerate(FIELDS) if name in " ".join(field).split())
