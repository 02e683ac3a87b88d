# PASCAL VOC2007. The mirror image of each of its objects is of the same class.
dataset: voc2007
train:
  mirror: always
