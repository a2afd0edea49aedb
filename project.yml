title: spacy_genparse
description: >-
  Trains, scores and packages the parser. Variables are overridden after a dot:
  `spacy project run train . --vars.data DIR`.

vars:
  # A folder that holds the English treebanks. If it is empty, they are downloaded.
  data: ""
  lang: en
  train: assets/train
  dev: assets/dev
  test: assets/test
  steps: 14000
  gpu: -1
  package_name: genparse
  package_version: 0.1.0

directories: [assets, training, metrics, packages]

workflows:
  train: [data, train-genparser]
  all: [data, train-genparser, evaluate, package]
  # This made spacy_genparse/weights/.
  weights: [data, train-genparser, export-weights]

# No command lists its outputs: one that did would be skipped when only a variable has changed.
commands:
  - name: data
    help: Download the English treebanks, or take them from the folder `data`
    script:
      - "python scripts/prepare_data.py assets --local '${vars.data}'"

  - name: train-genparser
    help: Train genparser on `train`, choosing the best checkpoint on `dev`
    script:
      - >-
        python scripts/run_spacy.py train configs/genparser.cfg --output training/genparser
        --paths.train '${vars.train}' --paths.dev '${vars.dev}' --nlp.lang ${vars.lang}
        --training.optimizer.learn_rate.total_steps ${vars.steps} --gpu-id ${vars.gpu}

  - name: evaluate
    help: Score the trained pipeline on `test`
    script:
      - >-
        python -m spacy_genparse evaluate '${vars.test}' --model training/genparser/model-best
        --output metrics/genparser.json
      - >-
        python -c "print(open('metrics/genparser.json').read())"

  - name: package
    help: Make the trained pipeline an installable wheel
    script:
      - >-
        python -m spacy package training/genparser/model-best packages --build wheel --force
        --name ${vars.package_name} --version ${vars.package_version}

  - name: export-weights
    help: Replace the packaged weights with the trained ones
    script:
      - python scripts/export_weights.py training/genparser/model-best spacy_genparse/weights
